/* predictor.h over ONNX Runtime, with every graph optimisation on and the buffers bound ahead. */
#include "predictor.h"

#include <onnxruntime_c_api.h>

static const OrtApi *ort;
static OrtSession *session;
static OrtMemoryInfo *memory;
static char *input_name, *output_name;

static void check(OrtStatus *status)
{
    if (status)
        fail(ort->GetErrorMessage(status));
}

void predictor_open(const char *path, int threads)
{
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtAllocator *allocator;
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "latency", &environment));
    check(ort->DisableTelemetryEvents(environment));
    check(ort->CreateSessionOptions(&options));
    check(ort->SetIntraOpNumThreads(options, threads));
    check(ort->SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
    check(ort->AddSessionConfigEntry(options, "session.set_denormal_as_zero", "1"));
    check(ort->CreateSession(environment, path, options, &session));
    check(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    check(ort->GetAllocatorWithDefaultOptions(&allocator));
    check(ort->SessionGetInputName(session, 0, allocator, &input_name));
    check(ort->SessionGetOutputName(session, 0, allocator, &output_name));
}

static OrtValue *tensor_over(float *values, size_t rows, size_t columns)
{
    OrtValue *tensor;
    int64_t shape[] = {rows, columns};
    check(ort->CreateTensorWithDataAsOrtValue(memory, values, rows * columns * sizeof *values,
                                              shape, 2, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                              &tensor));
    return tensor;
}

void *predictor_bind(batch rows)
{
    OrtIoBinding *binding;
    check(ort->CreateIoBinding(session, &binding));
    check(ort->BindInput(binding, input_name, tensor_over(rows.x, rows.rows, rows.inputs)));
    check(ort->BindOutput(binding, output_name, tensor_over(rows.y, rows.rows, rows.outputs)));
    return binding;
}

void predictor_run(void *bound)
{
    check(ort->RunWithBinding(session, NULL, bound));
}
