# A subdirectory registers a test by adding a dictionary to mpi_tests:
#
#   mpi_tests += {'name': 'semantics-rules', 'sources': files('rules.c'), 'routes': every_route,
#                 'apis': both_apis}
#
#   name          The program's name. The part before the first hyphen is the suite. Entries with
#                 one name share the first one's program.
#   sources       C and C++ files.
#   cuda_sources  CUDA files. Without nvcc the test is reported as skipped.
#   command       In place of sources: a program and its arguments, from elsewhere in the build.
#   ranks         A number or a list of them. Default 2.
#   routes        Keys of route_env. Default ['auto'].
#   apis          'mpix', 'standard' or both; see support/api.h. Default ['mpix'].
#   variants      {label: arguments}, one run each.
#   benchmark     If true, the runs belong to `meson test --benchmark`.
#   args, env (a dictionary), timeout (default 60 s), dependencies, include_directories, depends.
#
# A run is named like semantics-rules.standard.tcp, and its program is
# tests/semantics-rules-standard. Tests that fit none of this call test() with mpi_launcher and
# mpi_env.

mpi_bin = mpi.get_variable('prefix') / 'bin'
if cc.has_header_symbol('mpi.h', 'OPEN_MPI', dependencies: mpi)
  mpiexec = find_program(mpi_bin / 'mpiexec.openmpi', mpi_bin / 'mpiexec')
  mpiexec_flags = ['--allow-run-as-root', '--oversubscribe', '--bind-to', 'none',
                   '--mca', 'pml', 'ob1', '--mca', 'btl', 'self,sm']
else
  mpiexec = find_program(mpi_bin / 'mpiexec.mpich', mpi_bin / 'mpiexec')
  mpiexec_flags = []
endif
mpi_launcher = [mpiexec.full_path()] + mpiexec_flags
mpi_env = {'UCX_NET_DEVICES': 'lo'}

route_env = {
  'auto': {'PARTIX_ROUTE': 'auto'},
  'staged': {'PARTIX_ROUTE': 'staged'},
  'single-copy': {'PARTIX_ROUTE': 'single-copy'},
  'mapped': {'PARTIX_ROUTE': 'mapped'},
  'network': {'PARTIX_ROUTE': 'network'},
  'tcp': {'PARTIX_ROUTE': 'auto', 'PARTIX_UCX_TLS': 'tcp,self'},
}
every_route = route_env.keys()
both_apis = ['mpix', 'standard']
mpi_tests = []

if not is_variable('partix_dep')
  subdir_done()
endif

subdir('sanitizers')
subdir('support')
subdir('datatype')
subdir('gpu')
subdir('kernels')
subdir('semantics')
subdir('random')
subdir('properties')
subdir('comm')
subdir('composite')
subdir('ucx')
subdir('standard')
subdir('bench')
subdir('enqueue')
subdir('devices')
subdir('faults')
subdir('harmless')
subdir('hosts')
subdir('scale')
subdir('model')
subdir('staging')
subdir('examples')
subdir('install')
subdir('docs')
subdir('inspect')

sh = find_program('sh')
test_programs = {}
foreach entry : mpi_tests
  name = entry['name']
  suite = name.split('-')[0]
  if 'cuda_sources' in entry and not have_cuda
    test(name, sh, args: ['-c', 'echo "SKIPPED: built without CUDA"; exit 77'], suite: suite)
    continue
  endif

  foreach api : entry.get('apis', ['mpix'])
    if api not in test_support
      continue
    endif

    program = api == 'mpix' ? name : f'@name@-@api@'
    if 'command' not in entry and program not in test_programs
      sources = [entry.get('sources', [])]
      dependencies = [test_support[api], entry.get('dependencies', [])]
      if 'cuda_sources' in entry
        cuda_args = ['-I' + meson.current_source_dir()]
        cuda_args += api == 'standard' ? ['-DTEST_STANDARD_NAMES'] : []
        sources += cuda_object.process(entry['cuda_sources'], extra_args: cuda_args)
        dependencies += cudart
      endif
      test_programs += {
        program: executable(program, sources, dependencies: dependencies,
                            include_directories: entry.get('include_directories', [])),
      }
    endif
    command = 'command' in entry ? entry['command'] : test_programs[program]

    rank_counts = []
    rank_counts += entry.get('ranks', 2)
    # The slow builds leave out the routes that 'auto' and 'tcp' take anyway. The standard names
    # know nothing of routes, and get only one.
    routes = entry.get('routes', ['auto'])
    if sanitized and api == 'standard'
      routes = [routes[0]]
    elif sanitized and routes == every_route
      routes = ['auto', 'single-copy', 'mapped', 'tcp']
    endif
    foreach ranks : rank_counts
      foreach route : routes
        foreach variant, variant_args : entry.get('variants', {'': []})
          label = [name, api, route]
          label += variant == '' ? [] : [variant]
          label += rank_counts.length() == 1 ? [] : [f'n@ranks@']
          run = {
            'suite': suite,
            'args': [mpiexec_flags, '-n', ranks.to_string(), command, entry.get('args', []),
                     variant_args],
            'env': mpi_env + route_env[route] + entry.get('env', {}),
            'depends': entry.get('depends', []),
            'timeout': entry.get('timeout', 60),
          }
          if entry.get('benchmark', false)
            benchmark('.'.join(label), mpiexec, kwargs: run)
          else
            test('.'.join(label), mpiexec, kwargs: run)
          endif
        endforeach
      endforeach
    endforeach
  endforeach
endforeach
