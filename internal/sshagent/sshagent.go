// Package sshagent reaches the keys in the person's ssh-agent.
package sshagent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// Signers returns the keys of the agent that SSH_AUTH_SOCK names. They sign until hangUp is called or ctx ends.
func Signers(ctx context.Context) (keys []ssh.Signer, hangUp func(), err error) {
	conn, err := dial(ctx, os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, nil, err
	}
	ctx, hangUp = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if keys, err = agent.NewClient(conn).Signers(); err != nil {
		hangUp()
		return nil, nil, err
	}
	return keys, hangUp, nil
}

func dial(ctx context.Context, socket string) (io.ReadWriteCloser, error) {
	if runtime.GOOS == "windows" { // Its agent listens on a named pipe.
		return os.OpenFile(cmp.Or(socket, `\\.\pipe\openssh-ssh-agent`), os.O_RDWR, 0)
	}
	if socket == "" {
		return nil, errors.New("SSH_AUTH_SOCK is not set")
	}
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}
