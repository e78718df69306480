package web

import (
	"errors"
	"net"
	"runtime"
	"strconv"
	"syscall"
)

// listenLoopback binds one port on 127.0.0.1 and, if the machine has it, on ::1. A browser takes
// localhost for either, so a program that held the other would get the page's origin and its token.
func listenLoopback(port int) (listeners []net.Listener, err error) {
	const tries = 5 // for port 0, since one that is free on the first address may be taken on the second
	for range tries {
		v4, failure := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port))
		if failure != nil {
			return nil, failure
		}
		v6, failure := net.Listen("tcp6", "[::1]:"+strconv.Itoa(portOf(v4)))
		if failure == nil {
			return []net.Listener{v4, v6}, nil
		} else if !isTaken(failure) {
			return []net.Listener{v4}, nil
		}
		err = errors.Join(failure, v4.Close())
	}
	return nil, err
}

func portOf(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }

func isTaken(err error) bool {
	const denied, inUse = syscall.Errno(10013), syscall.Errno(10048) // Winsock's, which package syscall does not map
	return errors.Is(err, syscall.EADDRINUSE) || runtime.GOOS == "windows" && (errors.Is(err, inUse) || errors.Is(err, denied))
}
