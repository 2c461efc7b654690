#!/bin/sh
# Keeps every thousandth line. It fails on the third split and later, until the file "mended" exists.
[ "$mapreduce_map_input_start" -lt 2000000 ] || [ -e mended ] || exit 9
grep '000$'
