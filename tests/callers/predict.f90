! Does what predict.c does through the Fortran module, and checks its names and its refusals.
program predict
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use ffnn
  implicit none
  type(ffnn_model) :: model
  real(real64), allocatable :: x(:, :), y(:, :), jacobian(:, :, :), one(:), slopes(:, :)
  real(real64), allocatable :: std(:, :), one_std(:)
  real(real64) :: least, greatest
  real(real32), allocatable :: y32(:, :), one32(:)
  character(len=4096) :: word
  integer :: inputs, outputs, rows, bytes, unit, status, row

  call get_command_argument(1, word)
  call check(ffnn_model_load(word, model) == FFNN_OK)
  inputs = ffnn_model_inputs(model)
  outputs = ffnn_model_outputs(model)
  call get_command_argument(2, word)
  open (newunit=unit, file=word, access='stream')
  inquire (unit, size=bytes)
  rows = bytes / 8 / inputs
  allocate (x(inputs, rows), y(outputs, rows), y32(outputs, rows), jacobian(outputs, inputs, rows))
  allocate (one(outputs), one32(outputs), slopes(outputs, inputs))
  allocate (std(outputs, rows), one_std(outputs))
  read (unit) x
  close (unit)

  status = ffnn_model_predict(model, x, y)
  call check(ffnn_model_predict(model, real(x, real32), y32) == status)
  call check(ffnn_model_jacobian(model, x, jacobian) == status)
  if (ffnn_model_predict_std(model, x(:, 2), one, one_std) == FFNN_OK) then
    call check(ffnn_model_predict_std(model, x, y, std(:, 2:)) == FFNN_BAD_INPUT)
    call check(ffnn_model_predict_std(model, x, y, std) == status)
    call check(same(one_std, std(:, 2)))
  else
    std = 0
  end if
  open (newunit=unit, file='results.bin', access='stream', status='replace')
  write (unit) y, (transpose(jacobian(:, :, row)), row=1, rows), y32, std
  close (unit)
  print '(i0)', status

  call check(ffnn_model_predict(model, x(:, 2), one) == FFNN_OK)
  call check(same(one, y(:, 2)))
  call check(ffnn_model_predict(model, real(x(:, 2), real32), one32) == FFNN_OK)
  call check(same(real(one32, real64), real(y32(:, 2), real64)))
  call check(ffnn_model_jacobian(model, x(:, 2), slopes) == FFNN_OK)
  call check(same([slopes], [jacobian(:, :, 2)]))
  call check(ffnn_model_predict(model, x(:, 2:4:2), y(:, 1:3:2)) == FFNN_OK)
  call check(same(y(:, 1), y(:, 2)) .and. same(y(:, 3), y(:, 4)))

  call check(ffnn_model_input_name(model, 1) // '|' == 'plain|')
  call check(ffnn_model_input_range(model, 1, least, greatest) == FFNN_OK)
  call check(least > -5 .and. least < -2 .and. greatest > 2 .and. greatest < 5)
  call check(ffnn_model_input_range(model, 0, least, greatest) == FFNN_BAD_INPUT)
  call check(len(ffnn_model_input_name(model, 0)) + len(ffnn_model_output_name(model, 99)) == 0)
  call check(ffnn_model_predict(model, transpose(x), y) == FFNN_BAD_INPUT)
  call check(index(ffnn_last_error(), 'the model has 8 inputs') == 1)
  call check(ffnn_model_predict(model, x, y(:, 2:)) == FFNN_BAD_INPUT)
  call check(ffnn_model_predict(model, real(x(2:, 1), real32), one32) == FFNN_BAD_INPUT)
  call check(ffnn_model_jacobian(model, x, jacobian(:, 2:, :)) == FFNN_BAD_INPUT)
  call check(ffnn_model_jacobian(model, x(:, 1), slopes(2:, :)) == FFNN_BAD_INPUT)
  call ffnn_model_free(model)
  call check(ffnn_model_predict(model, x, y) == FFNN_BAD_INPUT)
  deallocate (x, y, y32, jacobian, one, one32, slopes, std, one_std)

contains

  logical function same(a, b)
    real(real64), intent(in) :: a(:), b(:)
    same = all(transfer(a, [0_int64]) == transfer(b, [0_int64]))
  end function

  subroutine check(condition)
    logical, intent(in) :: condition
    if (.not. condition) error stop 'a check failed'
  end subroutine

end program
