/* MPI-IO on two ranks. */
#include "expect.h"

#define BEGUN(mode, flags, bytes) "IO_OPERATION_BEGIN " mode " " flags " " #bytes "; "
#define ISSUED "IO_OPERATION_ISSUED"
#define DONE(bytes) "IO_OPERATION_COMPLETE " #bytes

int main(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Status status;
    begin(2);
    DO(MPI_File_open, (world, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file), "IO_CREATE_HANDLE READ_WRITE {CREATE} NONE");
    DO(MPI_File_write_at_all, (file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE), BEGUN("WRITE", "{COLLECTIVE}", 40) DONE(40));
    DO(MPI_File_iwrite_at, (file, 40 * rank, out, 2, MPI_INT, &request), BEGUN("WRITE", "{NON_BLOCKING}", 8) ISSUED);
    DO(MPI_Wait, (&request, MPI_STATUS_IGNORE), DONE(8));
    DO(MPI_File_write_ordered, (file, out, 3, MPI_INT, &status), BEGUN("WRITE", "{COLLECTIVE}", 12) DONE(12));
    DO(MPI_File_sync, (file), BEGUN("FLUSH", "{COLLECTIVE}", 0) DONE(0));
    DO(MPI_Barrier, (world), "MPI_COLLECTIVE_END BARRIER world NONE 0 0");

    MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    DO(MPI_File_read_all_begin, (file, in, 4, MPI_INT), BEGUN("READ", "{NON_BLOCKING,COLLECTIVE}", 16) ISSUED);
    DO(MPI_File_read_all_end, (file, in, MPI_STATUS_IGNORE), DONE(16));
    DO(MPI_File_seek, (file, 11, MPI_SEEK_CUR), "IO_SEEK 11 FROM_CURRENT 68");
    /* The file ends first. */
    DO(MPI_File_read, (file, in, 100, MPI_INT, &status), BEGUN("READ", "NONE", 400) DONE(12));
    DO(MPI_File_close, (&file), "IO_DESTROY_HANDLE");
    DO(MPI_Barrier, (world), "MPI_COLLECTIVE_END BARRIER world NONE 0 0");

    REQUIRE(MPI_File_open(world, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
    if (rank == 0) DO(MPI_File_delete, ("data", MPI_INFO_NULL), "IO_DELETE_FILE MPI-IO data");
    return MPI_Finalize();
}
