program team
  use omp_lib
  call omp_set_num_threads(2)
  print '(I0)', omp_get_max_threads()
end program
