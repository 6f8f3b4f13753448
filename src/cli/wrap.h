/* Fitting text for people into the console's width. */
#pragma once

#include <stdio.h>

#include "base/span.h"

enum {
    CONSOLE_WIDTH = 80,
    LABEL_WIDTH = 10 /* of the word that begins a line of a summary, with its padding */
};

/* Stands for a space at which no line may end. */
#define WRAP_FIXED_SPACE '\001'

/* The columns that some UTF-8 text takes on a terminal. */
size_t wrap_measure(span text);

/* These two print text that has no line feed. They never break a word, a quotation or a command, so
 * that it can be copied. This one is for prose that starts at column `indent`. */
void wrap_paragraph(FILE *out, span text, size_t indent);

/* This one is for a line of a summary or a message. It breaks between clauses where it can, and
 * goes on under the line's last column of text. */
void wrap_line(FILE *out, span line);
