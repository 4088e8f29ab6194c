executable('standard-overhead', 'overhead.c', dependencies: [partix_mpi_dep, bench_support])
executable('standard-wait', 'wait.c', dependencies: mpi)
