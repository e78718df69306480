package hub

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// DefaultHost returns the host at which other machines most likely reach a hub that
// listens on all addresses. This machine's own name seldom resolves for them, so it is a
// name for which the system's roots vouch in the certificate, or else an IP address.
func DefaultHost(certificate tls.Certificate) string {
	for _, name := range certificate.Leaf.DNSNames {
		if !strings.HasPrefix(name, "*") && name != "localhost" && PinFor(certificate, name) == "" {
			return name
		}
	}
	var all []localAddress
	interfaces, _ := net.Interfaces() // with none, the hub is this machine's alone
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				all = append(all, localAddress{i.Name, i.Flags, prefix.Addr()})
			}
		}
	}
	return likeliest(all).String()
}

// A localAddress is an address of a network interface.
type localAddress struct {
	name  string
	flags net.Flags
	ip    netip.Addr
}

// guestNetworks begin the names of interfaces that lead only to this machine's containers and virtual machines.
var guestNetworks = []string{"docker", "br-", "bridge", "virbr", "vmnet", "vboxnet", "lxcbr", "lxdbr", "podman", "cni", "vEthernet", "VMware", "VirtualBox"}

// likeliest returns the first address of the best rank, or loopback if no other machine could reach any.
func likeliest(all []localAddress) netip.Addr {
	all = slices.DeleteFunc(all, func(a localAddress) bool { return a.flags&net.FlagRunning == 0 || !a.ip.IsGlobalUnicast() })
	if len(all) == 0 {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return slices.MinFunc(all, func(a, b localAddress) int { return cmp.Compare(a.rank(), b.rank()) }).ip
}

// rank is lowest for IPv4 on the local network, then come a VPN, IPv6, and last a network of guests.
func (a localAddress) rank() (rank int) {
	if a.flags&net.FlagPointToPoint != 0 {
		rank++
	}
	if a.ip.Is6() {
		rank += 2
	}
	if slices.ContainsFunc(guestNetworks, func(prefix string) bool { return strings.HasPrefix(a.name, prefix) }) {
		rank += 4
	}
	return rank
}
