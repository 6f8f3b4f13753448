/* Writes results.bin and prints the status, having checked that the size of a call changes no bit.
 */
#include "caller.h"

int main(int argc, char **argv)
{
    static problem p;
    static results singly, together;
    CHECK(argc == 3);
    problem_load(&p, argv);
    problem_narrow(&p);
    problem_solve(&p, 1, &singly);
    const size_t chunks[] = {8, 9, 35, 150, MOST_ROWS};
    for (size_t i = 0; i < sizeof chunks / sizeof *chunks; i++) {
        problem_solve(&p, chunks[i], &together);
        CHECK(memcmp(&singly, &together, sizeof singly) == 0);
    }
    size_t values = p.count * p.outputs;
    FILE *file = fopen("results.bin", "wb");
    CHECK(file && fwrite(singly.outputs, sizeof(double), values, file) == values);
    CHECK(fwrite(singly.jacobian, p.inputs * sizeof(double), values, file) == values);
    CHECK(fwrite(singly.outputs_f32, sizeof(float), values, file) == values);
    CHECK(fwrite(singly.deviations, sizeof(double), values, file) == values && fclose(file) == 0);
    printf("%d\n", singly.status);
    ffnn_model_free(p.model);
    return 0;
}
