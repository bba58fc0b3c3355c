/* mpi_ranks STEPS [uneven]: with `uneven`, rank 0 does all the work while the others wait. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank;
    double total = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = atoi(argv[1]); step > 0; step--) {
        double sum = total / 1e9;
        for (int index = 0; index < 1500000 && (argc < 3 || rank == 0); index++)
            sum = sum * 0.999 + index % 7;
        MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%.3f\n", total);
    return MPI_Finalize();
}
