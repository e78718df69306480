package hub

import (
	"net"
	"net/netip"
	"slices"
	"testing"
)

func TestTheLikeliestAddress(t *testing.T) {
	const up = net.FlagUp | net.FlagRunning
	at := func(name string, flags net.Flags, ip string) localAddress {
		return localAddress{name, flags, netip.MustParseAddr(ip)}
	}
	all := []localAddress{at("eth1", net.FlagUp, "192.0.2.9"), at("eth0", up, "fe80::1"), at("eth0", up, "169.254.7.7")}
	for _, better := range []localAddress{
		at("lo", up|net.FlagLoopback, "127.0.0.1"), at("docker0", up, "172.17.0.1"), at("eth0", up, "2001:db8::1"),
		at("tailscale0", up|net.FlagPointToPoint, "100.64.0.1"), at("wlan0", up, "192.168.1.5"),
	} {
		all = append(all, better)
		if got := likeliest(slices.Clone(all)); got != better.ip {
			t.Errorf("got %v, want %v of %s", got, better.ip, better.name)
		}
	}
}
