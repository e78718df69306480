package sshagent

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
)

// patience is how long the agent has to answer. It may be asking its person to confirm.
const patience = time.Minute

// Key returns a signer that has the agent sign with the private half of public. It fails unless the
// agent has that now. It connects anew for each signature, so it needs no closing and outlives the agent.
func Key(public ssh.PublicKey) (ssh.Signer, error) {
	k := key{public}
	return k, k.use(func(ssh.AlgorithmSigner) error { return nil })
}

type key struct{ public ssh.PublicKey }

func (k key) PublicKey() ssh.PublicKey { return k.public }

func (k key) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

// SignWithAlgorithm lets an RSA key sign with SHA-2.
func (k key) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (signature *ssh.Signature, err error) {
	err = k.use(func(held ssh.AlgorithmSigner) error {
		signature, err = held.SignWithAlgorithm(random, data, algorithm)
		return err
	})
	return signature, err
}

func (k key) use(work func(ssh.AlgorithmSigner) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	keys, hangUp, err := Signers(ctx)
	if err != nil {
		return err
	}
	defer hangUp()
	i := slices.IndexFunc(keys, func(held ssh.Signer) bool { return bytes.Equal(held.PublicKey().Marshal(), k.public.Marshal()) })
	if i < 0 {
		return errors.New("it does not hold that key")
	}
	return work(keys[i].(ssh.AlgorithmSigner)) // as each of an agent's keys is
}
