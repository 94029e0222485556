//! Every function that we stand in for: all of MPI 3.1, and most of MPI 4.0.
//!
//! A block begins with the groups that must be enabled, and the role of its regions; both are
//! Score-P's. In it, each function has:
//!
//! - its C name and the number of its C arguments (`seconds`: none, and it returns a `double`);
//! - `large` if it has a large-count form, and `cptr` if Fortran has a form with a `C_PTR`;
//! - after `=>`, its handler, unless it is only a region.

use crate::accesses::{self, access, start_access};
use crate::collectives::{blocking, immediate, persistent};
use crate::entry::{self, functions, stub};
use crate::files::{self, ALONE, READ, TOGETHER, WRITE};
use crate::function::Handler::{self, Always, Recorded, SetsAttribute};
use crate::function::{Binding, Condition, Function};
use crate::volumes::*;
use crate::windows::{self, Epoch, Reach};
use crate::{attributes, communicators as comms, completion, library, life};
use crate::{point_to_point as p2p, requests};
use partitur_config::MpiGroups;
use partitur_otf2::{CollectiveOp as Op, RegionRole};

/// A handler that takes further arguments.
macro_rules! with {
    ($handler:path, $($argument:expr),+) => {
        Recorded(|call, mpi| $handler(call, mpi, $($argument),+))
    };
}

functions! {
    All(ENV) FUNCTION {
        MPI_Finalize 0 => Always(life::finalize);
        MPI_Finalized 1 => Always(life::finalized);
        MPI_Init 2 => Always(life::init);
        MPI_Init_thread 4 => Always(life::init);
        MPI_Initialized 1 => Always(life::initialized);
        MPI_Get_library_version 2; MPI_Is_thread_main 1; MPI_Query_thread 1;
        MPI_Session_call_errhandler 2; MPI_Session_create_errhandler 2; MPI_Session_finalize 1;
        MPI_Session_get_errhandler 2; MPI_Session_get_info 2; MPI_Session_get_nth_pset 5;
        MPI_Session_get_num_psets 3; MPI_Session_get_pset_info 3; MPI_Session_init 3;
        MPI_Session_set_errhandler 2;
    }
    All(P2P) FUNCTION {
        MPI_Buffer_attach 2 large; MPI_Buffer_detach 2 large;
    }
    All(P2P) POINT2POINT {
        MPI_Bsend 6 large => Recorded(p2p::send);
        MPI_Bsend_init 7 large => Recorded(p2p::prepare_send);
        MPI_Ibsend 7 large => Recorded(p2p::start_send);
        MPI_Improbe 6 => Recorded(p2p::probe_and_match);
        MPI_Imrecv 5 large => Recorded(p2p::start_receive_matched);
        MPI_Irecv 7 large => Recorded(p2p::start_receive);
        MPI_Irsend 7 large => Recorded(p2p::start_send);
        MPI_Isend 7 large => Recorded(p2p::start_send);
        MPI_Isendrecv 12 large => Recorded(life::with_unrecorded_messages);
        MPI_Isendrecv_replace 9 large => Recorded(life::with_unrecorded_messages);
        MPI_Issend 7 large => Recorded(p2p::start_send);
        MPI_Mprobe 5 => Recorded(p2p::probe_and_match);
        MPI_Mrecv 5 large => Recorded(p2p::receive_matched);
        MPI_Precv_init 9 => Recorded(life::with_unrecorded_messages);
        MPI_Psend_init 9 => Recorded(life::with_unrecorded_messages);
        MPI_Recv 7 large => Recorded(p2p::receive);
        MPI_Recv_init 7 large => Recorded(p2p::prepare_receive);
        MPI_Rsend 6 large => Recorded(p2p::send);
        MPI_Rsend_init 7 large => Recorded(p2p::prepare_send);
        MPI_Send 6 large => Recorded(p2p::send);
        MPI_Send_init 7 large => Recorded(p2p::prepare_send);
        MPI_Sendrecv 12 large => Recorded(p2p::exchange);
        MPI_Sendrecv_replace 9 large => Recorded(p2p::exchange);
        MPI_Ssend 6 large => Recorded(p2p::send);
        MPI_Ssend_init 7 large => Recorded(p2p::prepare_send);
        MPI_Iprobe 5; MPI_Probe 4;
    }
    Any(P2P COLL CG TOPO RMA IO) FUNCTION {
        MPI_Cancel 1 => Recorded(requests::cancel);
        MPI_Request_free 1 => Recorded(requests::free);
        MPI_Request_get_status 3 => Recorded(completion::look);
        MPI_Start 1 => Recorded(requests::start);
        MPI_Startall 2 => Recorded(requests::start_all);
        MPI_Test 3 => Recorded(completion::test);
        MPI_Testall 4 => Recorded(completion::test_all);
        MPI_Testany 5 => Recorded(completion::any);
        MPI_Testsome 5 => Recorded(completion::some);
        MPI_Wait 2 => Recorded(completion::wait);
        MPI_Waitall 3 => Recorded(completion::wait_all);
        MPI_Waitany 4 => Recorded(completion::any);
        MPI_Waitsome 5 => Recorded(completion::some);
        MPI_Test_cancelled 2;
    }
    Any(P2P COLL CG TOPO RMA IO) POINT2POINT {
        MPI_Parrived 3; MPI_Pready 2; MPI_Pready_list 3; MPI_Pready_range 3;
    }
    All(COLL) BARRIER {
        MPI_Barrier 1 => with!(blocking, Op::BARRIER, barrier);
        MPI_Barrier_init 3 => with!(persistent, Op::BARRIER, barrier);
        MPI_Ibarrier 2 => with!(immediate, Op::BARRIER, barrier);
    }
    All(COLL) COLL_ALL2ALL {
        MPI_Allgather 7 large => with!(blocking, Op::ALLGATHER, allgather);
        MPI_Allgather_init 9 large => with!(persistent, Op::ALLGATHER, allgather);
        MPI_Allgatherv 8 large => with!(blocking, Op::ALLGATHERV, allgatherv);
        MPI_Allgatherv_init 10 large => with!(persistent, Op::ALLGATHERV, allgatherv);
        MPI_Allreduce 6 large => with!(blocking, Op::ALLREDUCE, allreduce);
        MPI_Allreduce_init 8 large => with!(persistent, Op::ALLREDUCE, allreduce);
        MPI_Alltoall 7 large => with!(blocking, Op::ALLTOALL, alltoall);
        MPI_Alltoall_init 9 large => with!(persistent, Op::ALLTOALL, alltoall);
        MPI_Alltoallv 9 large => with!(blocking, Op::ALLTOALLV, alltoallv);
        MPI_Alltoallv_init 11 large => with!(persistent, Op::ALLTOALLV, alltoallv);
        MPI_Alltoallw 9 large => with!(blocking, Op::ALLTOALLW, alltoallw);
        MPI_Alltoallw_init 11 large => with!(persistent, Op::ALLTOALLW, alltoallw);
        MPI_Iallgather 8 large => with!(immediate, Op::ALLGATHER, allgather);
        MPI_Iallgatherv 9 large => with!(immediate, Op::ALLGATHERV, allgatherv);
        MPI_Iallreduce 7 large => with!(immediate, Op::ALLREDUCE, allreduce);
        MPI_Ialltoall 8 large => with!(immediate, Op::ALLTOALL, alltoall);
        MPI_Ialltoallv 10 large => with!(immediate, Op::ALLTOALLV, alltoallv);
        MPI_Ialltoallw 10 large => with!(immediate, Op::ALLTOALLW, alltoallw);
        MPI_Ireduce_scatter 7 large => with!(immediate, Op::REDUCE_SCATTER, reduce_scatter);
        MPI_Ireduce_scatter_block 7 large => with!(immediate, Op::REDUCE_SCATTER_BLOCK, reduce_scatter_block);
        MPI_Reduce_scatter 6 large => with!(blocking, Op::REDUCE_SCATTER, reduce_scatter);
        MPI_Reduce_scatter_block 6 large => with!(blocking, Op::REDUCE_SCATTER_BLOCK, reduce_scatter_block);
        MPI_Reduce_scatter_block_init 8 large => with!(persistent, Op::REDUCE_SCATTER_BLOCK, reduce_scatter_block);
        MPI_Reduce_scatter_init 8 large => with!(persistent, Op::REDUCE_SCATTER, reduce_scatter);
    }
    All(COLL) COLL_ALL2ONE {
        MPI_Gather 8 large => with!(blocking, Op::GATHER, gather);
        MPI_Gather_init 10 large => with!(persistent, Op::GATHER, gather);
        MPI_Gatherv 9 large => with!(blocking, Op::GATHERV, gatherv);
        MPI_Gatherv_init 11 large => with!(persistent, Op::GATHERV, gatherv);
        MPI_Igather 9 large => with!(immediate, Op::GATHER, gather);
        MPI_Igatherv 10 large => with!(immediate, Op::GATHERV, gatherv);
        MPI_Ireduce 8 large => with!(immediate, Op::REDUCE, reduce);
        MPI_Reduce 7 large => with!(blocking, Op::REDUCE, reduce);
        MPI_Reduce_init 9 large => with!(persistent, Op::REDUCE, reduce);
    }
    All(COLL) COLL_ONE2ALL {
        MPI_Bcast 5 large => with!(blocking, Op::BCAST, bcast);
        MPI_Bcast_init 7 large => with!(persistent, Op::BCAST, bcast);
        MPI_Ibcast 6 large => with!(immediate, Op::BCAST, bcast);
        MPI_Iscatter 9 large => with!(immediate, Op::SCATTER, scatter);
        MPI_Iscatterv 10 large => with!(immediate, Op::SCATTERV, scatterv);
        MPI_Scatter 8 large => with!(blocking, Op::SCATTER, scatter);
        MPI_Scatter_init 10 large => with!(persistent, Op::SCATTER, scatter);
        MPI_Scatterv 9 large => with!(blocking, Op::SCATTERV, scatterv);
        MPI_Scatterv_init 11 large => with!(persistent, Op::SCATTERV, scatterv);
    }
    All(COLL) COLL_OTHER {
        MPI_Exscan 6 large => with!(blocking, Op::EXSCAN, exscan);
        MPI_Exscan_init 8 large => with!(persistent, Op::EXSCAN, exscan);
        MPI_Iexscan 7 large => with!(immediate, Op::EXSCAN, exscan);
        MPI_Iscan 7 large => with!(immediate, Op::SCAN, scan);
        MPI_Scan 6 large => with!(blocking, Op::SCAN, scan);
        MPI_Scan_init 8 large => with!(persistent, Op::SCAN, scan);
    }
    All(COLL) FUNCTION {
        MPI_Reduce_local 5 large;
    }
    All(CG) FUNCTION {
        MPI_Comm_create 3 => Recorded(comms::create);
        MPI_Comm_create_from_group 5 => Recorded(comms::create_without_parent);
        MPI_Comm_create_group 4 => Recorded(comms::create_for_group);
        MPI_Comm_dup 2 => Recorded(comms::duplicate);
        MPI_Comm_dup_with_info 3 => Recorded(comms::duplicate);
        MPI_Comm_free 1 => Always(comms::free);
        MPI_Comm_idup 3 => Recorded(comms::start_duplicate);
        MPI_Comm_idup_with_info 4 => Recorded(comms::start_duplicate);
        MPI_Comm_split 4 => Recorded(comms::create);
        MPI_Comm_split_type 5 => Recorded(comms::create);
        MPI_Intercomm_create 6 => Recorded(comms::create_without_parent);
        MPI_Intercomm_create_from_groups 8 => Recorded(comms::create_without_parent);
        MPI_Intercomm_merge 3 => Recorded(comms::create);
        MPI_Comm_compare 3; MPI_Comm_group 2; MPI_Comm_rank 2; MPI_Comm_remote_group 2;
        MPI_Comm_remote_size 2; MPI_Comm_size 2; MPI_Comm_test_inter 2; MPI_Group_compare 3;
        MPI_Group_difference 3; MPI_Group_excl 4; MPI_Group_free 1; MPI_Group_from_session_pset 3;
        MPI_Group_incl 4; MPI_Group_intersection 3; MPI_Group_range_excl 4; MPI_Group_range_incl 4;
        MPI_Group_rank 2; MPI_Group_size 2; MPI_Group_translate_ranks 5; MPI_Group_union 3;
    }
    All(CG ERR) FUNCTION {
        MPI_Comm_call_errhandler 2; MPI_Comm_create_errhandler 2; MPI_Comm_get_errhandler 2;
        MPI_Comm_set_errhandler 2;
    }
    All(CG EXT) FUNCTION {
        MPI_Attr_delete 2 => Always(attributes::delete);
        MPI_Attr_put 3 => SetsAttribute;
        MPI_Comm_delete_attr 2 => Always(attributes::delete);
        MPI_Comm_set_attr 3 => SetsAttribute;
        MPI_Comm_set_name 2 => Recorded(comms::set_name);
        MPI_Attr_get 4; MPI_Comm_create_keyval 4; MPI_Comm_free_keyval 1; MPI_Comm_get_attr 4;
        MPI_Comm_get_info 2; MPI_Comm_get_name 3; MPI_Comm_set_info 2; MPI_Keyval_create 4;
        MPI_Keyval_free 1;
    }
    All(CG MISC) FUNCTION {
        MPI_Comm_c2f 1; MPI_Comm_f2c 1; MPI_Group_c2f 1; MPI_Group_f2c 1;
    }
    All(TOPO) COLL_ALL2ALL {
        MPI_Ineighbor_allgather 8 large => with!(immediate, Op::ALLGATHER, neighbour_allgather);
        MPI_Ineighbor_allgatherv 9 large => with!(immediate, Op::ALLGATHERV, neighbour_allgatherv);
        MPI_Ineighbor_alltoall 8 large => with!(immediate, Op::ALLTOALL, neighbour_alltoall);
        MPI_Ineighbor_alltoallv 10 large => with!(immediate, Op::ALLTOALLV, neighbour_alltoallv);
        MPI_Ineighbor_alltoallw 10 large => with!(immediate, Op::ALLTOALLW, neighbour_alltoallw);
        MPI_Neighbor_allgather 7 large => with!(blocking, Op::ALLGATHER, neighbour_allgather);
        MPI_Neighbor_allgather_init 9 large => with!(persistent, Op::ALLGATHER, neighbour_allgather);
        MPI_Neighbor_allgatherv 8 large => with!(blocking, Op::ALLGATHERV, neighbour_allgatherv);
        MPI_Neighbor_allgatherv_init 10 large => with!(persistent, Op::ALLGATHERV, neighbour_allgatherv);
        MPI_Neighbor_alltoall 7 large => with!(blocking, Op::ALLTOALL, neighbour_alltoall);
        MPI_Neighbor_alltoall_init 9 large => with!(persistent, Op::ALLTOALL, neighbour_alltoall);
        MPI_Neighbor_alltoallv 9 large => with!(blocking, Op::ALLTOALLV, neighbour_alltoallv);
        MPI_Neighbor_alltoallv_init 11 large => with!(persistent, Op::ALLTOALLV, neighbour_alltoallv);
        MPI_Neighbor_alltoallw 9 large => with!(blocking, Op::ALLTOALLW, neighbour_alltoallw);
        MPI_Neighbor_alltoallw_init 11 large => with!(persistent, Op::ALLTOALLW, neighbour_alltoallw);
    }
    All(TOPO) FUNCTION {
        MPI_Cart_create 6 => Recorded(comms::create);
        MPI_Cart_sub 3 => Recorded(comms::create);
        MPI_Dist_graph_create 9 => Recorded(comms::create);
        MPI_Dist_graph_create_adjacent 10 => Recorded(comms::create);
        MPI_Graph_create 6 => Recorded(comms::create);
        MPI_Cart_coords 4; MPI_Cart_get 5; MPI_Cart_map 5; MPI_Cart_rank 3; MPI_Cart_shift 5;
        MPI_Cartdim_get 2; MPI_Dims_create 3; MPI_Dist_graph_neighbors 7;
        MPI_Dist_graph_neighbors_count 4; MPI_Graph_get 5; MPI_Graph_map 5; MPI_Graph_neighbors 4;
        MPI_Graph_neighbors_count 3; MPI_Graphdims_get 3; MPI_Topo_test 2;
    }
    All(RMA) ALLOCATE {
        MPI_Win_allocate 6 large cptr => with!(windows::create, true);
        MPI_Win_allocate_shared 6 large cptr => with!(windows::create, true);
    }
    All(RMA) ATOMIC {
        MPI_Accumulate 9 large => with!(access, accesses::accumulate);
        MPI_Compare_and_swap 7 => with!(access, accesses::compare_and_swap);
        MPI_Fetch_and_op 7 => with!(access, accesses::fetch_and_op);
        MPI_Get_accumulate 12 large => with!(access, accesses::get_accumulate);
        MPI_Raccumulate 10 large => with!(start_access, accesses::accumulate);
        MPI_Rget_accumulate 13 large => with!(start_access, accesses::get_accumulate);
    }
    All(RMA) FUNCTION {
        MPI_Win_complete 1 => with!(windows::close_epoch, Epoch::Access);
        MPI_Win_create 6 large => with!(windows::create, false);
        MPI_Win_create_dynamic 3 => with!(windows::create, false);
        MPI_Win_fence 2 => Recorded(windows::fence);
        MPI_Win_flush 2 => with!(windows::flush, Reach::Target);
        MPI_Win_flush_all 1 => with!(windows::flush, Reach::Target);
        MPI_Win_flush_local 2 => with!(windows::flush, Reach::Origin);
        MPI_Win_flush_local_all 1 => with!(windows::flush, Reach::Origin);
        MPI_Win_free 1 => Recorded(windows::free);
        MPI_Win_lock 4 => Recorded(windows::lock);
        MPI_Win_lock_all 2 => Recorded(windows::lock_all);
        MPI_Win_post 3 => with!(windows::open_epoch, Epoch::Exposure);
        MPI_Win_start 3 => with!(windows::open_epoch, Epoch::Access);
        MPI_Win_sync 1 => Recorded(windows::sync);
        MPI_Win_test 2 => with!(windows::close_epoch, Epoch::Exposure);
        MPI_Win_unlock 2 => Recorded(windows::unlock);
        MPI_Win_unlock_all 1 => Recorded(windows::unlock);
        MPI_Win_wait 1 => with!(windows::close_epoch, Epoch::Exposure);
        MPI_Win_attach 3; MPI_Win_detach 2; MPI_Win_get_group 2; MPI_Win_shared_query 5 large cptr;
    }
    All(RMA) RMA {
        MPI_Get 8 large => with!(access, accesses::get);
        MPI_Put 8 large => with!(access, accesses::put);
        MPI_Rget 9 large => with!(start_access, accesses::get);
        MPI_Rput 9 large => with!(start_access, accesses::put);
    }
    All(RMA ERR) FUNCTION {
        MPI_Win_call_errhandler 2; MPI_Win_create_errhandler 2; MPI_Win_get_errhandler 2;
        MPI_Win_set_errhandler 2;
    }
    All(RMA EXT) FUNCTION {
        MPI_Win_set_name 2 => Recorded(windows::set_name);
        MPI_Win_create_keyval 4; MPI_Win_delete_attr 2; MPI_Win_free_keyval 1; MPI_Win_get_attr 4;
        MPI_Win_get_info 2; MPI_Win_get_name 3; MPI_Win_set_attr 3; MPI_Win_set_info 2;
    }
    All(RMA MISC) FUNCTION {
        MPI_Win_c2f 1; MPI_Win_f2c 1;
    }
    All(IO) FILE_IO {
        MPI_File_iread 5 large => with!(files::start_transfer, READ, ALONE);
        MPI_File_iread_all 5 large => with!(files::start_transfer, READ, TOGETHER);
        MPI_File_iread_at 6 large => with!(files::start_transfer, READ, ALONE);
        MPI_File_iread_at_all 6 large => with!(files::start_transfer, READ, TOGETHER);
        MPI_File_iread_shared 5 large => with!(files::start_transfer, READ, ALONE);
        MPI_File_iwrite 5 large => with!(files::start_transfer, WRITE, ALONE);
        MPI_File_iwrite_all 5 large => with!(files::start_transfer, WRITE, TOGETHER);
        MPI_File_iwrite_at 6 large => with!(files::start_transfer, WRITE, ALONE);
        MPI_File_iwrite_at_all 6 large => with!(files::start_transfer, WRITE, TOGETHER);
        MPI_File_iwrite_shared 5 large => with!(files::start_transfer, WRITE, ALONE);
        MPI_File_read 5 large => with!(files::transfer, READ, ALONE);
        MPI_File_read_all 5 large => with!(files::transfer, READ, TOGETHER);
        MPI_File_read_all_begin 4 large => with!(files::begin_split, READ);
        MPI_File_read_all_end 3 => Recorded(files::end_split);
        MPI_File_read_at 6 large => with!(files::transfer, READ, ALONE);
        MPI_File_read_at_all 6 large => with!(files::transfer, READ, TOGETHER);
        MPI_File_read_at_all_begin 5 large => with!(files::begin_split, READ);
        MPI_File_read_at_all_end 3 => Recorded(files::end_split);
        MPI_File_read_ordered 5 large => with!(files::transfer, READ, TOGETHER);
        MPI_File_read_ordered_begin 4 large => with!(files::begin_split, READ);
        MPI_File_read_ordered_end 3 => Recorded(files::end_split);
        MPI_File_read_shared 5 large => with!(files::transfer, READ, ALONE);
        MPI_File_sync 1 => Recorded(files::sync);
        MPI_File_write 5 large => with!(files::transfer, WRITE, ALONE);
        MPI_File_write_all 5 large => with!(files::transfer, WRITE, TOGETHER);
        MPI_File_write_all_begin 4 large => with!(files::begin_split, WRITE);
        MPI_File_write_all_end 3 => Recorded(files::end_split);
        MPI_File_write_at 6 large => with!(files::transfer, WRITE, ALONE);
        MPI_File_write_at_all 6 large => with!(files::transfer, WRITE, TOGETHER);
        MPI_File_write_at_all_begin 5 large => with!(files::begin_split, WRITE);
        MPI_File_write_at_all_end 3 => Recorded(files::end_split);
        MPI_File_write_ordered 5 large => with!(files::transfer, WRITE, TOGETHER);
        MPI_File_write_ordered_begin 4 large => with!(files::begin_split, WRITE);
        MPI_File_write_ordered_end 3 => Recorded(files::end_split);
        MPI_File_write_shared 5 large => with!(files::transfer, WRITE, ALONE);
    }
    All(IO) FILE_IO_METADATA {
        MPI_File_close 1 => Recorded(files::close);
        MPI_File_delete 2 => Recorded(files::delete);
        MPI_File_open 5 => Recorded(files::open);
        MPI_File_seek 3 => with!(files::seek, library::position);
        MPI_File_seek_shared 3 => with!(files::seek, library::shared_position);
    }
    All(IO) FUNCTION {
        MPI_File_get_amode 2; MPI_File_get_atomicity 2; MPI_File_get_byte_offset 3;
        MPI_File_get_group 2; MPI_File_get_info 2; MPI_File_get_position 2;
        MPI_File_get_position_shared 2; MPI_File_get_size 2; MPI_File_get_type_extent 3 large;
        MPI_File_get_view 5; MPI_File_preallocate 2; MPI_File_set_atomicity 2; MPI_File_set_info 2;
        MPI_File_set_size 2; MPI_File_set_view 6; MPI_Register_datarep 5 large;
    }
    All(IO ERR) FUNCTION {
        MPI_File_call_errhandler 2; MPI_File_create_errhandler 2; MPI_File_get_errhandler 2;
        MPI_File_set_errhandler 2;
    }
    All(IO MISC) FUNCTION {
        MPI_File_c2f 1; MPI_File_f2c 1;
    }
    All(TYPE) FUNCTION {
        MPI_Pack 7 large; MPI_Pack_external 7 large; MPI_Pack_external_size 4 large;
        MPI_Pack_size 4 large; MPI_Type_commit 1; MPI_Type_contiguous 3 large;
        MPI_Type_create_darray 10 large; MPI_Type_create_f90_complex 3;
        MPI_Type_create_f90_integer 2; MPI_Type_create_f90_real 3; MPI_Type_create_hindexed 5 large;
        MPI_Type_create_hindexed_block 5 large; MPI_Type_create_hvector 5 large;
        MPI_Type_create_indexed_block 5 large; MPI_Type_create_resized 4 large;
        MPI_Type_create_struct 5 large; MPI_Type_create_subarray 7 large; MPI_Type_dup 2;
        MPI_Type_extent 2; MPI_Type_free 1; MPI_Type_get_contents 7; MPI_Type_get_envelope 5;
        MPI_Type_get_extent 3 large; MPI_Type_get_extent_x 3; MPI_Type_get_true_extent 3 large;
        MPI_Type_get_true_extent_x 3; MPI_Type_hindexed 5; MPI_Type_hvector 5;
        MPI_Type_indexed 5 large; MPI_Type_lb 2; MPI_Type_match_size 3; MPI_Type_size 2 large;
        MPI_Type_size_x 2; MPI_Type_struct 5; MPI_Type_ub 2; MPI_Type_vector 5 large;
        MPI_Unpack 7 large; MPI_Unpack_external 7 large;
    }
    All(TYPE EXT) FUNCTION {
        MPI_Type_create_keyval 4; MPI_Type_delete_attr 2; MPI_Type_free_keyval 1;
        MPI_Type_get_attr 4; MPI_Type_get_name 3; MPI_Type_set_attr 3; MPI_Type_set_name 2;
    }
    All(TYPE MISC) FUNCTION {
        MPI_Type_c2f 1; MPI_Type_f2c 1;
    }
    All(SPAWN) FUNCTION {
        MPI_Comm_disconnect 1 => Always(comms::free);
        MPI_Close_port 1; MPI_Comm_accept 5; MPI_Comm_connect 5; MPI_Comm_get_parent 1;
        MPI_Comm_join 2; MPI_Comm_spawn 8; MPI_Comm_spawn_multiple 9; MPI_Lookup_name 3;
        MPI_Open_port 2; MPI_Publish_name 3; MPI_Unpublish_name 3;
    }
    All(ERR) FUNCTION {
        MPI_Add_error_class 1; MPI_Add_error_code 2; MPI_Add_error_string 2;
        MPI_Errhandler_create 2; MPI_Errhandler_free 1; MPI_Errhandler_get 2; MPI_Errhandler_set 2;
        MPI_Error_class 2; MPI_Error_string 3;
    }
    All(EXT) FUNCTION {
        MPI_Abort 2 => Always(life::abort);
        MPI_Get_count 3 large; MPI_Get_elements 3 large; MPI_Get_elements_x 3;
        MPI_Get_processor_name 2; MPI_Grequest_complete 1; MPI_Grequest_start 5;
        MPI_Status_set_cancelled 2; MPI_Status_set_elements 3; MPI_Status_set_elements_x 3;
        MPI_Wtick seconds; MPI_Wtime seconds;
    }
    All(MISC) ALLOCATE {
        MPI_Alloc_mem 3 cptr;
    }
    All(MISC) DEALLOCATE {
        MPI_Free_mem 1;
    }
    All(MISC) FUNCTION {
        MPI_Address 2; MPI_Aint_add 2; MPI_Aint_diff 2; MPI_Errhandler_c2f 1; MPI_Errhandler_f2c 1;
        MPI_Get_address 2; MPI_Get_version 2; MPI_Info_c2f 1; MPI_Info_create 1;
        MPI_Info_create_env 3; MPI_Info_delete 2; MPI_Info_dup 2; MPI_Info_f2c 1; MPI_Info_free 1;
        MPI_Info_get 5; MPI_Info_get_nkeys 2; MPI_Info_get_nthkey 3; MPI_Info_get_string 5;
        MPI_Info_get_valuelen 4; MPI_Info_set 3; MPI_Message_c2f 1; MPI_Message_f2c 1; MPI_Op_c2f 1;
        MPI_Op_commutative 2; MPI_Op_create 3 large; MPI_Op_f2c 1; MPI_Op_free 1; MPI_Request_c2f 1;
        MPI_Request_f2c 1; MPI_Status_c2f 2; MPI_Status_c2f08 2; MPI_Status_f082c 2;
        MPI_Status_f082f 2; MPI_Status_f2c 2; MPI_Status_f2f08 2;
    }
    All(PERF) FUNCTION {
        MPI_Pcontrol 6 => Recorded(life::control);
        MPI_T_category_changed 1; MPI_T_category_get_categories 3; MPI_T_category_get_cvars 3;
        MPI_T_category_get_index 2; MPI_T_category_get_info 8; MPI_T_category_get_num 1;
        MPI_T_category_get_pvars 3; MPI_T_cvar_get_index 2; MPI_T_cvar_get_info 10;
        MPI_T_cvar_get_num 1; MPI_T_cvar_handle_alloc 4; MPI_T_cvar_handle_free 1;
        MPI_T_cvar_read 2; MPI_T_cvar_write 2; MPI_T_enum_get_info 4; MPI_T_enum_get_item 5;
        MPI_T_finalize 0; MPI_T_init_thread 2; MPI_T_pvar_get_index 3; MPI_T_pvar_get_info 13;
        MPI_T_pvar_get_num 1; MPI_T_pvar_handle_alloc 5; MPI_T_pvar_handle_free 2;
        MPI_T_pvar_read 3; MPI_T_pvar_readreset 3; MPI_T_pvar_reset 2; MPI_T_pvar_session_create 1;
        MPI_T_pvar_session_free 1; MPI_T_pvar_start 2; MPI_T_pvar_stop 2; MPI_T_pvar_write 3;
    }
}
