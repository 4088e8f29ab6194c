if not is_variable('partix_dep')
  subdir_done()
endif

subdir('first')
subdir('halo')
