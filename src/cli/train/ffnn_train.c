/* ffnn_train: trains a network, alone or under mpirun or srun. */
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/train/console.h"
#include "launch/world.h"
#include "run/job.h"
#include "run/stop.h"
#include "store/store.h"

static const command train_command = {
    .name = "ffnn_train",
    .usage = "[DATA...] [options]",
    .about =
        "Train a feed-forward neural network, alone or under mpirun or srun.\n"
        "DATA is HDF5, read in place, or CSV, converted once into the run folder. Several files "
        "are one table. What is left unset is chosen from the data, and printed. With no "
        "arguments, the settings come from ./ffnn.json, or else a built-in example is trained.\n"
        "Exit codes: 0 finished, 1 failed, 2 bad usage or input, 75 paused with a checkpoint.",
    .examples = "  ffnn_train houses.csv --target price\n"
                "  mpirun -n 8 ffnn_train images.h5 --hidden 512,256 --epochs 30 --out run\n"
                "  ffnn_train runs/*.nc --target flux --preset surrogate --time-limit 2h\n"
                "  ffnn_train --resume run/checkpoint.h5 --epochs 60\n",
    .groups = settings_groups,
};

int main(int argc, char **argv)
{
    stop_listen();
    if (command_answer_question(&train_command, argc, argv))
        return command_finish(&train_command, STATUS_OK);
    if (store_start())
        return command_finish(&train_command, STATUS_FAILED);
    terminal_wrap_output();
    arguments a = {0};
    request asked = {
        .typed = &a.given, .operands = &a.operands, .further = &a.further, .takers = &a.takers};
    console screen = {.settings = &asked.settings};
    observer told = console_observer(&screen);
    communicator world;
    bool reached_stop_after = false;

    status s = world_start(&world);
    if (s == STATUS_OK)
        s = command_parse(&train_command, argc, argv, &asked.settings, &a);
    s = communicator_finish(&world, s);
    if (s == STATUS_OK)
        s = job_run(&asked, &world, told, &reached_stop_after);

    meter_clear(&screen.meter);
    if (communicator_leads(&world) && s == STATUS_PAUSED)
        observer_say(&told, EVENT_NOTE, "%s", status_message());
    if (communicator_leads(&world) && s != STATUS_OK)
        command_finish(&train_command, s);
    settings_free(&asked.settings);
    arguments_free(&a);
    world_stop();
    /* A job script must tell this pause from those after which it should requeue. */
    return reached_stop_after ? (int)number_from_environment("FFNN_STOP_AFTER_CODE", s) : (int)s;
}
