# Each program is built here for a GPU, and in ../staging for the emulator.
enqueue_sources = {
  'cases': files('example.c', 'main.c', 'misuse.c', 'order.c', 'resources.c', 'transfers.c',
                 '../properties/process.c'),
  'endings': files('endings.c'),
}
enqueue_runs = [
  {'name': 'cases', 'program': 'cases', 'ranks': [1, 2], 'timeout': 300},
  {'name': 'endurance', 'program': 'cases', 'ranks': 1, 'args': ['rig_open', 'endurance'],
   'timeout': 300},
  {'name': 'endings', 'program': 'endings',
   'variants': {'finalize': ['finalize'], 'restart': ['restart'], 'funneled': ['funneled']}},
]

if not have_cuda
  mpi_tests += {'name': 'enqueue-cases', 'cuda_sources': []}
  subdir_done()
endif

enqueue_rig = static_library('enqueue', 'rig.c',
                                 dependencies: [test_support['mpix'], cuda_headers])
enqueue_programs = {}
foreach name, units : enqueue_sources
  enqueue_programs += {name: executable('enqueue-' + name, units, link_with: enqueue_rig,
                                        dependencies: [test_support['mpix'], cudart])}
endforeach
foreach run : enqueue_runs
  mpi_tests += run + {'name': 'gpu-enqueue-' + run['name'],
                      'command': enqueue_programs[run['program']]}
endforeach
