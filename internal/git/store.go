package git

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/kernel/gitobject"
)

// A Store adds objects to a repository.
type Store struct {
	Git    Command
	Dir    string // the repository's folder of objects
	Format gitobject.Format
	// Durable has each object on disk before it has its name. Git must be set to do the same.
	Durable bool
	// ByGit leaves all writing to git, for a repository with settings on how objects are kept.
	ByGit bool
}

const (
	// packFrom is the number of objects from which they are kept as a pack, as "git fetch" does. That takes two syncs, not one for each.
	packFrom = 100
	// syncers is how many files wait for the disk at once.
	syncers = 16
)

// Add stores objects. It writes a few itself, side by side, since git would wait for the disk once for each.
func (s Store) Add(ctx context.Context, objects []gitobject.Object) error {
	seen := map[string]bool{}
	var distinct []gitobject.Object
	for _, o := range objects {
		if !seen[o.ID] {
			seen[o.ID], distinct = true, append(distinct, o)
		}
	}
	switch {
	case len(distinct) >= packFrom:
		return s.addPack(ctx, distinct, "index-pack", "--stdin")
	case s.ByGit:
		return s.addPack(ctx, distinct, "unpack-objects", "-q")
	}
	var writers errgroup.Group
	writers.SetLimit(syncers)
	for _, o := range distinct {
		name := filepath.Join(s.Dir, o.ID[:2], o.ID[2:])
		if freshen(name) {
			continue
		}
		var content bytes.Buffer
		compress(&content, o.Header(), o)
		writers.Go(func() error { return s.addLoose(name, content.Bytes()) })
	}
	return writers.Wait()
}

// freshen reports whether an object's file is there, and makes it too new to be pruned. A power cut after "git add" may leave it empty.
func freshen(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Size() > 0 && os.Chtimes(name, time.Now(), time.Now()) == nil
}

// addLoose writes an object's file as git does, under a temporary name that "git gc" knows.
func (s Store) addLoose(name string, content []byte) error {
	if err := os.Mkdir(filepath.Dir(name), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	temp := filepath.Join(filepath.Dir(name), "tmp_obj_"+rand.Text())
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o444)
	if err != nil {
		return err
	}
	if _, err = f.Write(content); err == nil && s.Durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(temp, name)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// addPack gives the objects to a git command as a pack: a count, each object whole, and a checksum.
func (s Store) addPack(ctx context.Context, objects []gitobject.Object, args ...string) error {
	kinds := map[gitobject.Kind]byte{gitobject.Commit: 1, gitobject.Tree: 2, gitobject.Blob: 3}
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	for _, o := range objects {
		// The first byte has the kind and the size's low four bits. Its top bit says that the rest of the size follows.
		head, rest := []byte{kinds[o.Kind]<<4 | byte(len(o.Data)&0x0f)}, uint64(len(o.Data)>>4)
		if rest > 0 {
			head = binary.AppendUvarint([]byte{head[0] | 0x80}, rest)
		}
		pack.Write(head)
		compress(pack, "", o)
	}
	sum := s.Format.Hash()
	sum.Write(pack.Bytes())
	pack.Write(sum.Sum(nil))
	cmd := s.Git
	cmd.Stdin = pack
	_, err := cmd.Run(ctx, args...)
	return err
}

// compressors are kept since each takes over a megabyte. Their level is git's for a loose object.
var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	return w
}}

// compress adds a header and the object's data to a buffer, which cannot fail.
func compress(to *bytes.Buffer, header string, o gitobject.Object) {
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(to)
	_, _ = io.WriteString(w, header)
	_ = o.WriteData(w)
	_ = w.Close()
}
