saboteur = shared_module('saboteur', 'saboteur.c', dependencies: mpi)
bench_check = find_program('check.py')

foreach part : ['Patterns', 'Options', 'Faults', 'Compare']
  test('bench-' + part.to_lower(), bench_check, suite: 'bench', timeout: 120,
       args: [part, partix_bench, saboteur, mpi_launcher], env: mpi_env)
endforeach
