# from-source builds partix anew, several times, and so is not part of this suite.
test('install-symbols', find_program('symbols.sh'), suite: 'install',
     args: [libpartix, libpartix_mpi, want_static ? [archives['partix'], archives['partix-mpi']] : []])

test('install-info', find_program('info.sh'), suite: 'install', timeout: 120,
     args: [partix_info, meson.project_version(), mpi.version(), ucx.version()])
test('install-settings-doc', find_program('settings-doc.sh'), suite: 'install', args: partix_info)

fake_mpis = []
foreach name, arguments : {'foreign': ['-DSTANDARD=9'], 'older': ['-DSTANDARD=2', '-DSAME_FAMILY'],
                           'newer': ['-DSTANDARD=9', '-DSAME_FAMILY']}
  fake_mpis += shared_library('mpi-' + name, 'fake_mpi.c', c_args: arguments)
endforeach
unwrapped = not (mpi_features['HAVE_GET_STATUS_ALL'] and mpi_features['HAVE_IS_COMPLETE'])
wrong_mpi_programs = [executable('starter', 'starter.c', dependencies: dl), partix_info, libpartix,
                      libpartix_mpi, fake_mpis]
test('install-wrong-mpi', find_program('wrong-mpi.sh'), suite: 'install', env: mpi_env, timeout: 120,
     args: [wrong_mpi_programs, unwrapped.to_int().to_string(), mpi_launcher])

mpi_tests += {'name': 'install-outside', 'sources': files('outside.c'), 'ranks': 1}

if have_cuda
  test('install-info-gpus', find_program('info-gpus.sh'), suite: 'install',
       args: [partix_info, emulator_library])
endif
