#!/bin/sh
# Makes a new set of golden captures, with their tables. usage: record.sh VERSION
set -eu
build=$PWD/build
stem=$PWD/tests/golden/$1
[ ! -e "$stem-complete.pcap" ] || { echo "The set $1 exists already." >&2; exit 1; }

# Run from its own folder, so that the recorded command has no path.
record() (
    cd "$build/tests/programs"
    PROFLUA_BUFFER=64KiB PROFLUA_OVERFLOW=$2 PROFLUA_OUTPUT=golden.pcap ./every_stream "$1"
    { head -c 32 golden.pcap; head -c 16 /dev/zero; tail -c +49 golden.pcap; } | ../tools/reseal
    rm golden.pcap
)

# Queries name their columns, so that later versions may add more.
expect() {
    while read -r query; do
        echo "> $query"
        "$build/bin/proflua" --format csv -e "$query" "$1.pcap" </dev/null
    done >"$1.txt"
}

record small drop >"$stem-complete.pcap"
record burst wait >"$stem-burst.pcap"
cut=$("$build/bin/proflua" -e 'chunks:where{stream = "zones"}:value("max(offset)") + 100' "$stem-complete.pcap")
head -c "$(echo "$cut" | tr -d ,)" "$stem-complete.pcap" >"$stem-cut.pcap"

for name in complete cut; do
    expect "$stem-$name" <<'END'
zones:sort("id"):select("id, name, thread, start, finish, self, depth, open, frame, text, value, func, line, path")
frame_sets:sort("start"):select("name, number, start, finish, thread")
gpu:sort("submitted"):select("name, kind, api, device, queue, submitted, start, finish, self, depth, zone_id")
allocs:sort("start"):select("address, size, start, finish, open, zone_path, free_zone")
counters:sort("start"):select("name, value, start, finish, zone_id")
messages:sort("start"):select("channel, severity, text, start, thread, zone")
bookmarks:sort("start"):select("name, start, zone")
threads:sort("id"):select("id, name, tid, pid, process, start, finish")
anomalies:sort("kind"):select("kind, count")
losses:sort("start"):select("stream, count, start, finish, thread")
END
done
expect "$stem-burst" <<'END'
zones:group("name", "calls = count(), own = sum(self), starts = sum(start), longest = max(duration)")
stalls:sort("start"):select("start, duration, thread, zone")
END
