/* hybrid SECONDS [THREADS]: each rank keeps an OpenMP team busy, then prints its size. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void work_for(double seconds)
{
    volatile double sum = 0;

    for (double end = omp_get_wtime() + seconds; omp_get_wtime() < end;) {
        for (int i = 0; i < 100000; i++)
            sum += i * 0.5;
    }
}

int main(int argc, char **argv)
{
    int provided, rank, one = 1, ranks = 0, team = 0;
    int threads = argc > 2 ? atoi(argv[2]) : omp_get_max_threads();

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(threads) reduction(+ : team)
    {
        work_for(atof(argv[1]));
        team++;
    }
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank=%d ranks=%d team=%d\n", rank, ranks, team);
    MPI_Finalize();
    return 0;
}
