# The suite runs a percentage of the full sizes. To run all of them, at a tenth and in full:
#   meson test -C BUILD --benchmark --suite scale --verbose
scale_harness = files('scale.c', '../properties/process.c')

foreach topic, run : {
  'requests': {'percent': '5', 'routes': ['auto', 'tcp']},
  'partitions': {'percent': '10', 'routes': ['auto', 'mapped', 'tcp']},
  'cycles': {'percent': '0.2', 'routes': ['auto', 'tcp']},
  'staging': {'percent': '10', 'routes': ['auto', 'tcp']},
}
  program = {'name': f'scale-@topic@', 'sources': [files(f'@topic@.c'), scale_harness],
             'routes': run['routes']}
  mpi_tests += program + {'args': run['percent'], 'timeout': 300}
  mpi_tests += program + {'args': ['10', '100'], 'timeout': 1200, 'benchmark': true}
endforeach

huge = {'name': 'scale-huge', 'sources': files('huge.c', '../properties/process.c'), 'timeout': 600}
mpi_tests += [
  huge + {'args': 'contiguous'},
  huge + {'routes': every_route, 'benchmark': true},
  {'name': 'scale-limits', 'sources': files('limits.c'), 'ranks': 1},
  {'name': 'scale-connections', 'sources': files('connections.c'), 'ranks': 5,
   'routes': ['auto', 'tcp'], 'dependencies': [ucx, dl]},
]
