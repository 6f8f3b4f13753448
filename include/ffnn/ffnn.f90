! libffnn from Fortran 2008. Compile this file with your own, and link with -lffnn.
!
! The calls are those of ffnn.h, which says what each does. Here indices count from 1, a row is a
! column of x(inputs, rows), and the shapes of arrays are checked against the model.
module ffnn
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: ffnn_model_load, ffnn_model_free, ffnn_model_inputs, ffnn_model_outputs
  public :: ffnn_model_input_name, ffnn_model_output_name, ffnn_model_category_code
  public :: ffnn_model_input_range, ffnn_model_predict, ffnn_model_predict_std
  public :: ffnn_model_jacobian, ffnn_last_error

  integer, parameter, public :: FFNN_OK = 0, FFNN_FAILED = 1, FFNN_BAD_INPUT = 2, FFNN_BAD_ROW = 3

  type, public :: ffnn_model
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! status = ffnn_model_predict(model, x, y), in double or single precision:
  ! from x(inputs) to y(outputs), or from x(inputs, rows) to y(outputs, rows).
  interface ffnn_model_predict
    module procedure predict_row, predict_rows, predict_row_f32, predict_rows_f32
  end interface

  ! status = ffnn_model_predict_std(model, x, y, std), in double precision. std is shaped like y.
  interface ffnn_model_predict_std
    module procedure predict_std_row, predict_std_rows
  end interface

  ! status = ffnn_model_jacobian(model, x, jacobian), where jacobian(i, j) is dy(i) / dx(j):
  ! from x(inputs) to jacobian(outputs, inputs), or the same with a last dimension of rows.
  interface ffnn_model_jacobian
    module procedure jacobian_row, jacobian_rows
  end interface

  interface
    integer(c_int) function c_load(path, model) bind(c, name="ffnn_model_load")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: model
    end function

    subroutine c_free(model) bind(c, name="ffnn_model_free")
      import
      type(c_ptr), value :: model
    end subroutine

    pure integer(c_size_t) function c_inputs(model) bind(c, name="ffnn_model_inputs")
      import
      type(c_ptr), value :: model
    end function

    pure integer(c_size_t) function c_outputs(model) bind(c, name="ffnn_model_outputs")
      import
      type(c_ptr), value :: model
    end function

    pure type(c_ptr) function c_input_name(model, input) bind(c, name="ffnn_model_input_name")
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: input
    end function

    pure type(c_ptr) function c_output_name(model, output) bind(c, name="ffnn_model_output_name")
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: output
    end function

    integer(c_int) function c_input_range(model, input, least, greatest) &
        bind(c, name="ffnn_model_input_range")
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: input
      real(c_double), intent(out) :: least, greatest
    end function

    integer(c_int) function c_category_code(model, input, category, code) &
        bind(c, name="ffnn_model_category_code")
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: input
      character(kind=c_char), intent(in) :: category(*)
      real(c_double), intent(out) :: code
    end function

    integer(c_int) function c_check_shapes(model, inputs, rows, outputs, results) &
        bind(c, name="ffnn_model_check_shapes")
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: inputs, rows, outputs, results
    end function

    integer(c_int) function c_predict(model, x, rows, y) bind(c, name="ffnn_model_predict")
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: x(*)
      integer(c_size_t), value :: rows
      real(c_double), intent(out) :: y(*)
    end function

    integer(c_int) function c_predict_f32(model, x, rows, y) bind(c, name="ffnn_model_predict_f32")
      import
      type(c_ptr), value :: model
      real(c_float), intent(in) :: x(*)
      integer(c_size_t), value :: rows
      real(c_float), intent(out) :: y(*)
    end function

    integer(c_int) function c_predict_std(model, x, rows, y, std) &
        bind(c, name="ffnn_model_predict_std")
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: x(*)
      integer(c_size_t), value :: rows
      real(c_double), intent(out) :: y(*), std(*)
    end function

    integer(c_int) function c_jacobian(model, x, rows, by_input) bind(c, name="ffnn_model_jacobian")
      import
      type(c_ptr), value :: model
      real(c_double), intent(in) :: x(*)
      integer(c_size_t), value :: rows
      real(c_double), intent(out) :: by_input(*)
    end function

    pure type(c_ptr) function c_last_error() bind(c, name="ffnn_last_error")
      import
    end function

    pure integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! Texts have a stated length rather than a deferred one, which gfortran shares between threads.
  pure integer function length_of(address)
    type(c_ptr), intent(in) :: address
    length_of = 0
    if (c_associated(address)) length_of = int(c_strlen(address))
  end function

  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(len=*), intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    if (len(text) == 0) return
    call c_f_pointer(address, letters, [len(text)])
    text = transfer(letters, text)
  end subroutine

  ! Trailing blanks in the path are dropped, as they are in a category.
  integer function ffnn_model_load(path, model) result(status)
    character(len=*), intent(in) :: path
    type(ffnn_model), intent(out) :: model
    status = c_load(trim(path) // c_null_char, model%handle)
  end function

  subroutine ffnn_model_free(model)
    type(ffnn_model), intent(inout) :: model
    call c_free(model%handle)
    model%handle = c_null_ptr
  end subroutine

  pure integer function ffnn_model_inputs(model)
    type(ffnn_model), intent(in) :: model
    ffnn_model_inputs = int(c_inputs(model%handle))
  end function

  pure integer function ffnn_model_outputs(model)
    type(ffnn_model), intent(in) :: model
    ffnn_model_outputs = int(c_outputs(model%handle))
  end function

  ! A name is empty if there is no such input or output.
  function ffnn_model_input_name(model, input) result(name)
    type(ffnn_model), intent(in) :: model
    integer, intent(in) :: input
    character(len=length_of(c_input_name(model%handle, input - 1_c_size_t))) :: name
    call copy_text(c_input_name(model%handle, input - 1_c_size_t), name)
  end function

  function ffnn_model_output_name(model, output) result(name)
    type(ffnn_model), intent(in) :: model
    integer, intent(in) :: output
    character(len=length_of(c_output_name(model%handle, output - 1_c_size_t))) :: name
    call copy_text(c_output_name(model%handle, output - 1_c_size_t), name)
  end function

  integer function ffnn_model_input_range(model, input, least, greatest) result(status)
    type(ffnn_model), intent(in) :: model
    integer, intent(in) :: input
    real(c_double), intent(out) :: least, greatest
    status = c_input_range(model%handle, input - 1_c_size_t, least, greatest)
  end function

  integer function ffnn_model_category_code(model, input, category, code) result(status)
    type(ffnn_model), intent(in) :: model
    integer, intent(in) :: input
    character(len=*), intent(in) :: category
    real(c_double), intent(out) :: code
    status = c_category_code(model%handle, input - 1_c_size_t, trim(category) // c_null_char, code)
  end function

  function ffnn_last_error() result(message)
    character(len=length_of(c_last_error())) :: message
    call copy_text(c_last_error(), message)
  end function

  ! Of x(inputs, rows) and y(outputs, rows).
  integer function check_shapes(model, x, y) result(status)
    type(ffnn_model), intent(in) :: model
    integer(c_size_t), intent(in) :: x(2), y(2)
    status = c_check_shapes(model%handle, x(1), x(2), y(1), y(2))
  end function

  integer function predict_row(model, x, y) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_double), intent(in), contiguous :: x(:)
    real(c_double), intent(out), contiguous :: y(:)
    status = check_shapes(model, [shape(x, c_size_t), 1_c_size_t], [shape(y, c_size_t), 1_c_size_t])
    if (status == FFNN_OK) status = c_predict(model%handle, x, 1_c_size_t, y)
  end function

  integer function predict_rows(model, x, y) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_double), intent(in), contiguous :: x(:, :)
    real(c_double), intent(out), contiguous :: y(:, :)
    status = check_shapes(model, shape(x, c_size_t), shape(y, c_size_t))
    if (status == FFNN_OK) status = c_predict(model%handle, x, size(x, 2, c_size_t), y)
  end function

  integer function predict_row_f32(model, x, y) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_float), intent(in), contiguous :: x(:)
    real(c_float), intent(out), contiguous :: y(:)
    status = check_shapes(model, [shape(x, c_size_t), 1_c_size_t], [shape(y, c_size_t), 1_c_size_t])
    if (status == FFNN_OK) status = c_predict_f32(model%handle, x, 1_c_size_t, y)
  end function

  integer function predict_rows_f32(model, x, y) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_float), intent(in), contiguous :: x(:, :)
    real(c_float), intent(out), contiguous :: y(:, :)
    status = check_shapes(model, shape(x, c_size_t), shape(y, c_size_t))
    if (status == FFNN_OK) status = c_predict_f32(model%handle, x, size(x, 2, c_size_t), y)
  end function

  integer function predict_std_row(model, x, y, std) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_double), intent(in), contiguous :: x(:)
    real(c_double), intent(out), contiguous :: y(:), std(:)
    integer(c_size_t), parameter :: one = 1
    status = check_shapes(model, [shape(x, c_size_t), one], [shape(y, c_size_t), one])
    if (status == FFNN_OK) &
      status = check_shapes(model, [shape(x, c_size_t), one], [shape(std, c_size_t), one])
    if (status == FFNN_OK) status = c_predict_std(model%handle, x, one, y, std)
  end function

  integer function predict_std_rows(model, x, y, std) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_double), intent(in), contiguous :: x(:, :)
    real(c_double), intent(out), contiguous :: y(:, :), std(:, :)
    status = check_shapes(model, shape(x, c_size_t), shape(y, c_size_t))
    if (status == FFNN_OK) status = check_shapes(model, shape(x, c_size_t), shape(std, c_size_t))
    if (status == FFNN_OK) status = c_predict_std(model%handle, x, size(x, 2, c_size_t), y, std)
  end function

  integer function jacobian_row(model, x, jacobian) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_double), intent(in), contiguous, target :: x(:)
    real(c_double), intent(out), contiguous, target :: jacobian(:, :)
    real(c_double), pointer, contiguous :: row(:, :), one(:, :, :)
    row(1:size(x), 1:1) => x
    one(1:size(jacobian, 1), 1:size(jacobian, 2), 1:1) => jacobian
    status = jacobian_rows(model, row, one)
  end function

  ! C's matrices are by rows, so each is transposed where it lies.
  integer function jacobian_rows(model, x, jacobian) result(status)
    type(ffnn_model), intent(in) :: model
    real(c_double), intent(in), contiguous :: x(:, :)
    real(c_double), intent(out), contiguous :: jacobian(:, :, :)
    integer(c_size_t) :: extent(3), row
    extent = shape(jacobian, c_size_t)
    status = check_shapes(model, shape(x, c_size_t), extent([1, 3]))
    if (status == FFNN_OK) status = check_shapes(model, extent([2, 3]), extent([1, 3]))
    if (status == FFNN_OK) status = c_jacobian(model%handle, x, extent(3), jacobian)
    if (status /= FFNN_OK .and. status /= FFNN_BAD_ROW) return
    do row = 1, extent(3)
      jacobian(:, :, row) = reshape(jacobian(:, :, row), extent(1:2), order=[2, 1])
    end do
  end function

end module
