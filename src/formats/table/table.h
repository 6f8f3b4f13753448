/* One file of any format as named fields, read a batch of rows at a time. */
#pragma once

#include "base/sizes.h"
#include "formats/text/cell.h"
#include "formats/text/date.h"
#include "store/element.h"
#include "store/packing.h"

/* A column with no name gets this and its position from 0, as in pandas. */
#define UNNAMED "Unnamed: "

typedef enum { FORMAT_HDF5, FORMAT_CSV, FORMAT_IDX, FORMAT_NETCDF, FORMAT_FRAME } file_format;

/* Whether ranks can read their own rows of it, with no conversion first. */
static inline bool format_is_read_in_place(file_format format)
{
    return format == FORMAT_HDF5 || format == FORMAT_NETCDF;
}

typedef enum { FIELD_NUMBERS, FIELD_BOOLEANS, FIELD_DATES, FIELD_TEXT } field_kind;

typedef struct {
    const char *name;
    const char *path;       /* in an HDF5 file, or NULL; its last parts name the field too */
    const char *shape;      /* of the array that it is, or NULL */
    const char *obstacle;   /* why it cannot be read, to follow its name; or NULL */
    const char *unsuited;   /* why it is an input only if it is asked for, or NULL */
    const char *units;      /* or NULL */
    const packing *packing; /* or NULL */
    field_kind kind;
    element_type type; /* that holds its numbers exactly */
    size_t width;      /* values in a row; text has one */
    size_t rows;       /* 0 in a CSV file, which does not say */
    bool is_labels;
    notation notation;
    const names *levels; /* all its different texts, if the file lists them */
    size_t present;      /* with `levels`: the rows that hold one */
    /* Where links give one variable several names: which variable, and which name. Else 0. */
    size_t original, alias;
    bool in_use;
} field;

static inline bool field_is_bytes(const field *f)
{
    return f->kind == FIELD_NUMBERS && f->type <= ELEMENT_UINT8;
}

static inline bool field_is_unnamed(const field *f)
{
    return strncmp(f->name, UNNAMED, strlen(UNNAMED)) == 0;
}

/* What a reader is told about a file besides its path. */
typedef struct {
    const data_options *options;
    const names *expected; /* names that the caller will look for */
    bool may_lack_header;  /* a first row of numbers is data, with no option to say so */
    bool is_transposed;    /* as if --transpose were given */
} table_request;

/* Whether the caller will ask for single values of this block, as in x[3]. */
bool table_request_indexes(const table_request *request, const char *name);

/* Whole rows of a text file. An offset of 0 stands for the file's own beginning or end. */
typedef struct {
    size_t begin, end;
    size_t lines_before;  /* if it has a `begin` */
    bool is_only_counted; /* so that its numbers need no reading */
} text_stretch;

typedef struct table table;

/* What each format provides. The functions below say what they do. */
typedef struct {
    size_t size;     /* of the format's struct, which starts with a table */
    bool knows_rows; /* before they are read */
    bool can_seek;   /* to any row, by table_seek */
    status (*open)(table *t, const table_request *request);
    status (*advance)(table *t, size_t most);
    void (*numbers)(table *t, size_t field, double *to, size_t stride);
    span (*text)(table *t, size_t field, size_t row);
    void (*close)(table *t);
    /* For a format with dimensions, as in layout.h. Otherwise NULL. */
    status (*describe)(table *t, size_t field, json_t *layout);
    status (*conform)(table *t, size_t field, const column *wanted, range values);
    /* The last two let ranks divide a text file, and are called before any batch. Other formats
     * have NULL. This one gives an offset soon after `byte` at which a row very likely begins, or
     * else 0. The table can then only be closed. */
    status (*find_row)(table *t, size_t byte, size_t *offset);
    /* Leaves out all other rows. A stretch that ends within a row is refused when it is read. */
    status (*confine)(table *t, text_stretch stretch);
} table_reader;

extern const table_reader csv_reader, frame_reader, hdf5_reader, idx_reader, netcdf_reader;

struct table {
    const table_reader *reader;
    const char *path; /* once it is open, the file that the user knows it as */
    table_request request;
    file_format format;
    field *fields;
    names names; /* of the fields, in order */
    size_t field_capacity;
    bool is_arrays;     /* whose names x, y and weight have a meaning */
    bool is_headerless; /* so that its fields are named 1, 2, ... */
    bool is_numbered;   /* that, or its header is 0, 1, ..., as pandas names an array's columns */
    bool draws_on_other_files; /* so its values may change while it does not */
    data_options recorded;     /* what ffnn_prepare stored in it, or the style of its own text */

    size_t *used; /* the fields that are read */
    size_t used_count, used_capacity;
    size_t rows; /* in each of those */

    size_t first, count; /* the batch */
    size_t until;        /* the caller will stop or seek at this row; 0 if it has not said */
    const size_t *lines; /* [count] where its rows start in a CSV file, or NULL */
    size_t lines_read;   /* of a CSV file, which may be past the batch */
    double fraction;     /* of the file that has been read */
    size_t empty_rows;   /* of delimiters alone, which were passed over */
    size_t unit_rows;    /* below the header, which were passed over too */
    char room[DATE_SIZE];
    pool memory;
};

/* Refuses what is none of the formats, with the way to convert it. netCDF-4 is HDF5 here. */
status table_format(const char *path, file_format *format);

/* `*opened` is NULL after a failure. */
status table_open(const char *path, const table_request *request, table **opened);

/* For readers. The field's strings must last as long as the table. */
status table_add_field(table *t, field f);

/* The field with this name, else with it in another letter case, else whose path ends in it.
 * NAME_ABSENT if there is none; refused if there are several. */
status table_find(const table *t, const char *name, size_t *index);

/* Appends an option's list to `joined`. Items that were split at the commas in a field's name
 * become that name again, unless each of them names a field. */
status table_join_names(const table *t, const names *items, names *joined);

/* Refuses a name that the table lacks, listing those that it has. `purpose` follows the name. */
status table_refuse_absent(const table *t, const char *name, const char *purpose);

/* Declares that a field will be read. Refused if it cannot be, or its rows are not the others'. */
status table_use(table *t, size_t index);

/* Moves to the next batch of at most `most` rows. A count of 0 is the end. */
status table_advance(table *t, size_t most);

/* For a reader that can seek: makes the next batch start at this row. */
void table_seek(table *t, size_t row);

/* The batch's values of a field, with rows `stride` doubles apart. Text gives its value where it
 * is plainly a number, and otherwise NaN. */
void table_numbers(table *t, size_t index, double *to, size_t stride);

/* A value of the batch as text, untrimmed. Valid until the next call. */
span table_text(table *t, size_t index, size_t row);

typedef struct {
    char text[1024];
} place_text;

/* The user's file, and the line or row in it, for a row counted from the table's start. It may
 * read text files again, so it is for messages alone, and may change the status message. */
place_text place_of_row(const table *t, size_t row);

/* The same for a row of the batch, with a column. */
place_text table_place(const table *t, const char *column, size_t row);

/* `t` may be NULL. */
void table_close(table *t);
