! Predicts one row: predict MODEL VALUE...  A value is a number, "nan" or a category's name.
program predict
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use ffnn
  implicit none
  type(ffnn_model) :: model
  real(real64), allocatable :: x(:), y(:)
  character(len=4096) :: word
  integer :: i

  call get_command_argument(1, word)
  call check(ffnn_model_load(word, model))

  allocate (x(command_argument_count() - 1), y(ffnn_model_outputs(model)))
  do i = 1, size(x)
    call get_command_argument(1 + i, word)
    if (ffnn_model_category_code(model, i, word, x(i)) /= FFNN_OK) read (word, *) x(i)
  end do
  call check(ffnn_model_predict(model, x, y))
  do i = 1, size(y)
    print '(a, 1x, g0.9)', ffnn_model_output_name(model, i), y(i)
  end do

  call ffnn_model_free(model)
  deallocate (x, y)

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status == FFNN_OK) return
    write (error_unit, '(a)') ffnn_last_error()
    stop 1
  end subroutine

end program
