#!/bin/sh
# Runs a command on a network of its own, with the further hosts 10.77.0.2 and 10.77.0.3.
# As `hosts.sh HOST COMMAND...` it is the remote shell that reaches them: each has its own name, and
# a monotonic clock that is hours ahead.
set -eu
case $1 in
10.77.0.*)
    number=${1##*.}
    shift
    exec ip netns exec "host$number" unshare --uts --time --monotonic "${number}0000" --fork \
        sh -c "hostname host$number; $*"
    ;;
--inside)
    shift
    mount -t tmpfs none /run
    mount -t sysfs none /sys
    hostname host1
    ip link set lo up
    ip link add eth0 type bridge
    ip address add 10.77.0.1/24 dev eth0
    ip link set eth0 up
    for number in 2 3; do
        ip netns add "host$number"
        ip link add "cable$number" type veth peer name eth0 netns "host$number"
        ip link set "cable$number" master eth0 up
        ip -n "host$number" address add "10.77.0.$number/24" dev eth0
        ip -n "host$number" link set eth0 up
        ip -n "host$number" link set lo up
    done
    exec "$@"
    ;;
*)
    exec unshare --map-root-user --net --mount --uts "$0" --inside "$@"
    ;;
esac
