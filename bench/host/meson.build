bench_job = static_library('bench-job', 'job.c', dependencies: [partix_dep, bench_support])

host_benchmarks = []
foreach name : ['pingpong', 'flag_path', 'lone_partition', 'idle']
  host_benchmarks += executable(name, name + '.c', link_with: bench_job,
                                dependencies: [partix_dep, bench_support])
endforeach
alias_target('bench-host', host_benchmarks)
