# shellcheck shell=bash
# The lab's stand-in for systemd. Kubernetes' parts count on being started again when they end.

# background NAME COMMAND...
background() { "${@:2}" >>"$LAB_DIR/log/$1.log" 2>&1 </dev/null & }

# daemon NAME COMMAND...
daemon() { background "$1" supervise "$@"; }

supervise() {
    local status
    while true; do
        "${@:2}" &
        echo $! >"$LAB_DIR/pids/$1"
        wait $! && status=0 || status=$?
        if [ -e "$LAB_DIR/pids/$1" ]; then
            report_crash "$1" $status >>"$LAB_DIR/log/crashes.log"
            sleep 1
        fi
    done
}

# A Go program says why it ends at the top of a long dump.
report_crash() {
    local log=$LAB_DIR/log/$1.log
    echo "$(date +%T) $1 ended with status $2, and was started again. Its last words:"
    grep -aE -m 1 -A 25 '^(panic|fatal error): ' "$log" || tail -n 5 "$log"
    cat "$log" >>"$log.old" && : >"$log"
}

# With no PID file, this does not count as a crash.
restart_daemon() {
    local pid
    pid=$(cat "$LAB_DIR/pids/$1")
    rm "$LAB_DIR/pids/$1"
    kill -9 "$pid"
    wait_for test ! -e "/proc/$pid"
}
