/* A caller with MPI, HDF5 files and settings of its own, and names that the library uses inside. */
#include <hdf5.h>
#include <mpi.h>

#include "caller.h"

int names_add, model_load, status_message, kernel_tables;

static herr_t count_error(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

int main(int argc, char **argv)
{
    static problem p;
    static results mine, leads;
    CHECK(argc == 3 && MPI_Init(&argc, &argv) == MPI_SUCCESS);
    int errors = 0;
    H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
    hid_t file = H5Fopen(argv[1], H5F_ACC_RDONLY, H5P_DEFAULT);

    CHECK(ffnn_model_load(argv[2], &p.model) == FFNN_BAD_INPUT && !p.model);
    problem_load(&p, argv);
    problem_solve(&p, MOST_ROWS, &mine);
    ffnn_model_free(p.model);
    leads = mine;
    MPI_Bcast(leads.outputs, MOST_ROWS * MOST_OUTPUTS, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    CHECK(memcmp(mine.outputs, leads.outputs, sizeof mine.outputs) == 0);

    CHECK(errors == 0 && !getenv("HDF5_USE_FILE_LOCKING"));
    CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 1);
    CHECK(H5Dopen2(file, "absent", H5P_DEFAULT) < 0 && errors == 1);
    CHECK(H5Lexists(file, "layers", H5P_DEFAULT) > 0 && H5Fclose(file) >= 0);
    return MPI_Finalize();
}
