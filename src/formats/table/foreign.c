/* Tables of the formats that users may bring. */
#include "formats/table/foreign.h"

#include <math.h>
#include <regex.h>
#include <stdio.h>

#include "base/number.h"
#include "base/sizes.h"

#define WITH_PANDAS(format) \
    "make a dataset of it with ffnn.prepare(pandas.read_" format "(...), 'data.h5')"
#define WITH_H5PY "store its arrays with h5py, as the datasets x and y"
#define BYTES(text)              \
    {                            \
        (text), sizeof(text) - 1 \
    }

/* The file's path and the dataset's follow it. */
static const char WITH_PREPARE[] = "make a dataset of it with:\n"
                                   "  python3 -c 'import ffnn, sys; ffnn.prepare(*sys.argv[1:])'";

static const struct {
    span signature;
    const char *what, *fix;
    const char *further; /* a text that is also among the first bytes, or NULL */
} BINARY[] = {
    {BYTES("MATLAB 5.0"), "an older MATLAB file", "save it again with save(..., '-v7.3')", NULL},
    {BYTES("\x89HDF"), "HDF5 inside gzip or a pipe", "give the file itself, unpacked with gunzip",
     NULL},
    {BYTES("\x0e\x03\x13\x01"), "HDF4", "convert it with h4toh5", NULL},
    {BYTES("\x93NUMPY"), "a NumPy array", WITH_PREPARE, NULL},
    {BYTES("PK\x03\x04"), "a NumPy .npz archive", WITH_PREPARE, ".npy"},
    {BYTES("PK\x03\x04"), "a zip archive or a workbook", "unpack it, or save the sheet as CSV",
     NULL},
    {BYTES("\xd0\xcf\x11\xe0"), "an Excel workbook", "save the sheet as CSV", NULL},
    {BYTES("PAR1\x15"), "Parquet", WITH_PREPARE, NULL},
    {BYTES("ARROW1\0"), "Feather (Arrow)", WITH_PANDAS("feather"), NULL},
    {BYTES("FEA1\0"), "Feather", WITH_PANDAS("feather"), NULL},
    {BYTES("\x80\x04\x95"), "a Python pickle", WITH_PANDAS("pickle"), NULL},
    {BYTES("\x80\x05\x95"), "a Python pickle", WITH_PANDAS("pickle"), NULL},
    {BYTES("<stata_dta>"), "a Stata file", WITH_PANDAS("stata"), NULL},
    {BYTES("$FL2@(#)"), "an SPSS file", WITH_PANDAS("spss"), NULL},
    {BYTES("X\n\0\0\0"), "an R object", "save it with write.csv", NULL},
    {BYTES("RDX3\nX\n"), "an R workspace", "save the table with write.csv", NULL},
    {BYTES("SQLite format 3\0"), "an SQLite database", "export the table with sqlite3 -csv -header",
     NULL},
    {BYTES("SIMPLE  ="), "FITS", "write the table as CSV with astropy", NULL},
    {BYTES("root\0"), "a ROOT file", WITH_H5PY, NULL},
    {BYTES("GRIB\0"), "GRIB", "convert it with: cdo -f nc4 copy OLD.grib NEW.nc", NULL},
    {BYTES("%%MatrixMarket"), "a Matrix Market file", WITH_H5PY, NULL},
    {BYTES("BZh91AY"), "compressed with bzip2", "unpack it, or use gzip", NULL},
    {BYTES("\3757zXZ"), "compressed with xz", "unpack it, or use gzip", NULL},
    {BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", "unpack it, or use gzip", NULL},
};

/* LIBSVM's index:value pairs must include one that is not a time of day. */
static const struct {
    const char *pattern, *what, *fix;
} TEXTUAL[] = {
    {"^@relation[ \t]", "ARFF", "convert it with pandas.DataFrame(scipy.io.arff.loadarff(...)[0])"},
    {"^@ *(title|[xy]axis|type|view|legend|with|version|s[0-9]+)[ \t]",
     "a Grace or GROMACS xvg file", "keep its rows with grep -v '^[#@&]', and add --no-header"},
    {"^[-+]?[0-9]+(\\.[0-9]*)?(e[-+]?[0-9]+)?(,[0-9]+)*([ \t]+[0-9]+:[0-9]{2})*[ \t]+"
     "(qid:|[0-9]+:([-+.]|[0-9]($|[ \t.e])|[0-9]{2}[0-9.]))",
     "LIBSVM (svmlight) text", "load it with sklearn.datasets.load_svmlight_file, and " WITH_H5PY},
    {"^(\\[ *)?\\{ *(\"[^\"]*\" *:|$)|^\\[$", "JSON", WITH_PANDAS("json")},
    {"^<(\\?xml|!doctype|html)", "XML or a web page", "save or download the table as CSV"},
};

/* As one word that a shell takes literally. `room` needs four bytes for each of the text's. */
static const char *quote_for_shell(const char *text, char *room)
{
    char *end = stpcpy(room, "'");
    for (; *text; text++)
        end = stpcpy(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    stpcpy(end, "'");
    return room;
}

/* A line that was cut short would leave its quote open, so a very long path is not spelled out. */
static status refuse(const char *path, const char *what, const char *fix)
{
    enum { LONGEST_QUOTED = 700 };
    char room[4 * LONGEST_QUOTED + 3];
    if (fix == WITH_PREPARE)
        return REFUSE("%s is %s, which ffnn does not read; %s %s data.h5", path, what, fix,
                      strlen(path) > LONGEST_QUOTED ? "FILE" : quote_for_shell(path, room));
    return REFUSE("%s is %s, which ffnn does not read; %s", path, what, fix);
}

status foreign_check_signature(const char *path, span start)
{
    start.length = size_min(start.length, SIGNATURE_BYTES);
    for (size_t i = 0; i < COUNT_OF(BINARY); i++) {
        span signature = BINARY[i].signature;
        const char *further = BINARY[i].further;
        if (start.length >= signature.length &&
            memcmp(start.start, signature.start, signature.length) == 0 &&
            (!further || memmem(start.start, start.length, further, strlen(further))))
            return refuse(path, BINARY[i].what, BINARY[i].fix);
    }
    return STATUS_OK;
}

/* A line of just a number tells nothing: it may be a LIBSVM row of zeros. */
static span first_telling_line(span text)
{
    for (const char *end; (end = memchr(text.start, '\n', text.length));) {
        span line = span_trim((span){text.start, (size_t)(end - text.start)});
        if (line.length && !strchr("#%", *line.start) && isnan(number_read_plain(line, '.')))
            return line;
        text = (span){end + 1, text.length - (size_t)(end + 1 - text.start)};
    }
    return span_of("");
}

status foreign_check_text(const char *path, span head)
{
    span first = span_shorten(first_telling_line(head), SIGNATURE_BYTES - 1);
    char line[SIGNATURE_BYTES];
    snprintf(line, sizeof line, "%.*s", (int)first.length, first.start);
    for (size_t i = 0; strpbrk(line, "@:[{<") && i < COUNT_OF(TEXTUAL); i++) {
        regex_t pattern;
        if (regcomp(&pattern, TEXTUAL[i].pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB))
            return FAIL("out of memory");
        bool matches = regexec(&pattern, line, 0, NULL, 0) == 0;
        regfree(&pattern);
        if (matches)
            return refuse(path, TEXTUAL[i].what, TEXTUAL[i].fix);
    }
    return STATUS_OK;
}
