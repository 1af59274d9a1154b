# shellcheck shell=bash disable=SC2034,SC2154
# The lab's addresses. With ipv6, only loopback has an IPv4 address, as on a real cluster of that kind.

case ${LAB_FAMILY:=ipv4} in
    ipv4) families=(4) ;;
    ipv6) families=(6) ;;
    dual) families=(6 4) ;;
    *) die "LAB_FAMILY is '$LAB_FAMILY': use ipv4, ipv6 or dual" ;;
esac

# Each of these takes the family, 4 or 6, and some a node's number.
by_family() { if [ "$1" = 4 ]; then echo "$2"; else echo "$3"; fi; }
gateway_address() { by_family "$1" 10.88.0.1 fd00:88::1; }
node_address() { by_family "$1" "10.88.0.$((10 + $2))" "fd00:88::$((10 + $2))"; }
link_prefix() { by_family "$1" 24 64; }
pod_range() { by_family "$1" 10.244.0.0/16 fd00:244::/48; }
node_pod_range() { by_family "$1" "10.244.$2.0/24" "fd00:244:0:$2::/64"; }
service_range() { by_family "$1" 10.96.0.0/16 fd00:96::/112; }
api_service_address() { by_family "$1" 10.96.0.1 fd00:96::1; }
any_range() { by_family "$1" 0.0.0.0/0 ::/0; }

# for_families FUNCTION [ARGUMENT] prints what the function gives for each of the lab's families, with commas between.
for_families() {
    local family
    for family in "${families[@]}"; do "$1" "$family" "${@:2}"; done | paste -sd ,
}

gateway=$(gateway_address "${families[0]}")
api_server=https://$(by_family "${families[0]}" "$gateway" "[$gateway]"):6443

# Run in each new network namespace. A new IPv6 address is otherwise of no use for its first second or two.
enable_forwarding() {
    local family
    for family in "${families[@]}"; do
        case $family in
            4) "$@" sysctl -qw net.ipv4.ip_forward=1 ;;
            6) "$@" sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.{all,default}.accept_dad=0 ;;
        esac
    done
}

create_bridge() {
    local family
    enable_forwarding
    ip link set lo up
    ip link add br0 up type bridge
    for family in "${families[@]}"; do
        ip addr add "$(gateway_address "$family")/$(link_prefix "$family")" dev br0
        ip route add "$(service_range "$family")" dev br0
    done
}

# `ip link set node-N down` inside the lab cuts the node off.
connect_node() {
    local n=$1 family
    ip netns add "node-$n"
    enable_forwarding ip netns exec "node-$n"
    ip link add "node-$n" master br0 up type veth peer name eth0 netns "node-$n"
    ip -n "node-$n" link set lo up
    ip -n "node-$n" link set eth0 up
    for family in "${families[@]}"; do
        ip -n "node-$n" addr add "$(node_address "$family" "$n")/$(link_prefix "$family")" dev eth0
        ip -n "node-$n" route add default via "$(gateway_address "$family")"
        ip route add "$(node_pod_range "$family" "$n")" via "$(node_address "$family" "$n")"
    done
}

write_cni_config() {
    jq -n --arg ranges "$(for_families node_pod_range "$1")" --arg routes "$(for_families any_range)" '
        {cniVersion: "1.0.0", name: "lab", plugins: [{type: "ptp", ipam: {type: "host-local",
          ranges: ($ranges / "," | map([{subnet: .}])), routes: ($routes / "," | map({dst: .}))}}]}' >cni/10-lab.conflist
}
