/* Warnings and hints on a plan that will run, but perhaps not as the user meant. */
#pragma once

#include "run/events.h"

void advice_give(const briefing *b, const observer *to);
