executable('faces', 'faces.c', dependencies: [partix_dep, bench_support])
