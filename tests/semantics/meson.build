foreach topic : ['matching', 'rounds', 'completion', 'misuse', 'progress', 'threads']
  mpi_tests += {'name': f'semantics-@topic@', 'sources': files(f'@topic@.c'),
                'routes': every_route, 'apis': both_apis}
endforeach

# The standard names only lend their handles to these calls, so one route shows that they can.
foreach topic : ['extensions', 'prequest']
  mpi_tests += {'name': f'semantics-@topic@', 'sources': files(f'@topic@.c'), 'routes': every_route}
  mpi_tests += {'name': f'semantics-@topic@', 'sources': files(f'@topic@.c'), 'apis': ['standard']}
endforeach

mpi_tests += [
  {'name': 'semantics-neighbours', 'sources': files('neighbours.c'), 'ranks': 4,
   'routes': every_route, 'apis': both_apis},
  {'name': 'semantics-levels', 'sources': files('levels.c'), 'apis': both_apis,
   'variants': {'single': 'single', 'funneled': 'funneled', 'serialized': 'serialized',
                'multiple': 'multiple'}},
]

add_languages('cpp', native: false)
mpi_tests += {'name': 'semantics-cxx', 'sources': files('cxx.cpp'),
              'dependencies': declare_dependency(compile_args: ['-DMPICH_SKIP_MPICXX',
                                                                '-DOMPI_SKIP_MPICXX'])}
