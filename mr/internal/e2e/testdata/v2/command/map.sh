#!/bin/sh
[ "$map_input_file" = in/1 ] || [ -n "$MENDED" ] || exit 9
sed "s/^/$prefix/"
