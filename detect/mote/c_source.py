"""One C99 file that classifies a row: no heap, no library, and no arithmetic on floats."""

import json
import re
import textwrap
from string import Template

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.mote.c_tables import Tables

FILE = Template("""\
/* A detector exported by wsnlab. Method: $method
 *
 *     int ${name}_predict(const float x[$count]);
 *
 * Give NaN for a missing value. For a category give its number, or NaN if it is not listed.
$features
 *
 * It returns:
$classes
 */
#include <stdint.h>

$arrays

/* Whether x goes right at a split. An IEEE 754 float's bits are in the order of its size. */
static int ${name}_right(const float *x, int32_t split)
{
    union { float value; uint32_t bits; } number;
    int32_t key;
    number.value = x[${name}_features[split] >> 1];
    key = (int32_t)(number.bits & 0x7FFFFFFFul);
    if (key >= 0x7F800000l)
        return ${name}_features[split] & 1;
    return (number.bits >> 31 ? -key : key) > ${name}_borders[split];
}

int ${name}_predict(const float x[$count])
{
$body
}
""")
BODIES = {
    "tree": """\
    int32_t node = ${name}_root[0];
    while (node >= 0)
        node = ${name}_children[2 * node + ${name}_right(x, node)];
    return ${name}_classes[-1 - node];""",
    "catboost": """\
    $sum score[$width], top = 0; /* of each class but the first, whose score is 0 */
    int32_t tree, split = 0, first = 0;
    int k, best = 0;
    for (k = 0; k < $width; k++)
        score[k] = ${name}_bias[k];
    for (tree = 0; tree < $trees; tree++) {
        int32_t leaf = first;
        for (k = 0; k < ${name}_depths[tree]; k++)
            leaf += (int32_t)${name}_right(x, split++) << k;
        first += (int32_t)1 << k;
        for (k = 0; k < $width; k++)
            score[k] += ${name}_leaves[leaf * $width + k];
    }
    for (k = 0; k < $width; k++)
        if (score[k] > top) {
            top = score[k];
            best = k + 1;
        }
    return ${name}_classes[best];""",
}


def c_source(detector: Detector, tables: Tables, name: str = "wsnlab") -> str:
    """The file. Its one public function is `<name>_predict`."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,19}", name):
        raise DataError(
            f"{name!r} cannot start a name in C. Give `name=` a letter, then at most 19 letters, "
            "digits or underscores."
        )
    features = []
    for k, column in enumerate(detector.columns):
        features.append(f" *   x[{k}]  {_quoted(column.name)}")
        features += [f" *       {n}  {_quoted(c)}" for n, c in enumerate(column.categories or ())]
    arrays = [
        f"static const {values.dtype}_t {name}_{key}[{len(values)}] = {{\n"
        + textwrap.indent(textwrap.fill(", ".join(map(str, values.tolist())), 96), "    ")
        + "\n};"
        for key, values in tables.arrays.items()
    ]
    sizes = {}
    if tables.kind == "catboost":
        bias, leaves, depths = (tables.arrays[key] for key in ("bias", "leaves", "depths"))
        small = max(bias.itemsize, leaves.itemsize) <= 2 and len(depths) < 2**15
        sizes = {"width": len(bias), "trees": len(depths), "sum": f"int{32 if small else 64}_t"}
    return FILE.substitute(
        name=name,
        method=_quoted(detector.method),
        count=len(detector.columns),
        features="\n".join(features),
        classes="\n".join(f" *   {k}  {_quoted(c)}" for k, c in enumerate(detector.classes)),
        arrays="\n".join(arrays),
        body=Template(BODIES[tables.kind]).substitute(sizes, name=name),
    )


def _quoted(text: object) -> str:
    """A user's name, unable to end a comment, start one or form a trigraph."""
    return re.sub(r"[*?]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text))
