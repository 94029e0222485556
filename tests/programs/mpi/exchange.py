"""Two ranks exchange a buffer and a pickled object."""

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
incoming = bytearray(100)
requests = [world.Irecv(incoming, peer, 1), world.Isend(b"x" * 24, peer, 1)]
MPI.Request.Waitall(requests)
assert world.sendrecv({"from": world.rank}, peer, 2) == {"from": peer}
