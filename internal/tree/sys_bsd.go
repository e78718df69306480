//go:build unix && !linux && !darwin

package tree

import "errors"

func renameExclusive(_, _ spot) error { return errors.ErrUnsupported }
func renameExchange(_, _ spot) error  { return errors.ErrUnsupported }
