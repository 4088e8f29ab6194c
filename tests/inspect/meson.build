inspect_check = find_program('reports.py')
inspect_stalls = executable('inspect-stalls', 'stalls.c', dependencies: test_support['mpix'])
inspect_rounds = executable('inspect-rounds', 'rounds.c', dependencies: test_support['mpix'])
# The library does not export the function, so this compiles its own copy.
inspect_transit = executable('inspect-transit', 'transit.c', '../../src/watchdog/stall.c',
                             dependencies: [test_support['mpix'], ucx],
                             include_directories: include_directories('../../src'))
executable('inspect-cost', 'cost.c', dependencies: test_support['mpix'])

# Each is a class of reports.py, a program, a key of route_env, settings, and what else to build.
inspect_parts = [['Transit', inspect_transit, 'auto', {}, []]]
foreach route : ['staged', 'single-copy', 'mapped', 'network', 'tcp']
  inspect_parts += [['Linked', inspect_stalls, route, {}, []],
                    ['Flows', inspect_rounds, route, {}, []]]
endforeach
# A sanitizer makes the crowd of requests too slow.
foreach part : ['Unlinked', 'Stopped'] + (get_option('b_sanitize') == 'none' ? ['Crowd'] : [])
  inspect_parts += [[part, inspect_stalls, 'auto', {}, []]]
endforeach
foreach part : ['Files', 'Hosts', 'Routes', 'Slow']
  inspect_parts += [[part, inspect_rounds, 'auto', {}, []]]
endforeach

if have_cuda
  nvtx_tool = shared_module('nvtx-tool', 'nvtx_tool.c', dependencies: cuda_headers)
  inspect_streams = executable('inspect-streams', 'streams.c',
                               dependencies: [test_support['mpix'], emulator])
  inspect_parts += [
    ['Nvtx', inspect_rounds, 'auto', {'TEST_NVTX_TOOL': nvtx_tool.full_path()}, [nvtx_tool]],
    ['Streams', inspect_streams, 'auto', staging_env, []],
  ]
else
  mpi_tests += [{'name': 'inspect-nvtx', 'cuda_sources': []},
                {'name': 'inspect-streams', 'cuda_sources': []}]
endif

foreach part : inspect_parts
  test('inspect-@0@.@1@'.format(part[0].to_lower(), part[2]), inspect_check, suite: 'inspect',
       args: [part[0], part[1], mpi_launcher], depends: part[4], timeout: 300,
       env: mpi_env + route_env[part[2]] + part[3] + {'PYTHONDONTWRITEBYTECODE': '1'})
endforeach
