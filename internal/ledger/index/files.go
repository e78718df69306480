package index

// A Place is a file's folder, named from the store, and its name there.
type Place struct{ Folder, Name string }

// A File is what the index keeps of one.
type File struct {
	Place
	// Stamp stands for the file's size, mode and time, and Sum for what verifying it gave.
	Stamp, Sum int64
	// ID is the one that it claims, and Concerns that of the proposal which it is about or revises.
	ID, Concerns    string
	Record, Failing bool
}

func (db *DB) files(which string, args ...any) (all []File) {
	var f File
	db.each("SELECT folder, name, stamp, sum, id, concerns, record, failing FROM files "+which, args,
		[]any{&f.Folder, &f.Name, &f.Stamp, &f.Sum, &f.ID, &f.Concerns, &f.Record, &f.Failing}, func() { all = append(all, f) })
	return all
}

// FilesIn returns the files of a folder.
func (db *DB) FilesIn(folder string) []File { return db.files("WHERE folder = ?", folder) }

// FilesAbout returns the files that claim an id or concern it.
func (db *DB) FilesAbout(id string) []File {
	return db.files("WHERE id = ?1 OR concerns = ?1 AND concerns <> '' ORDER BY seq", id)
}

// FailingFiles returns those that failed to verify.
func (db *DB) FailingFiles() []File { return db.files("WHERE failing ORDER BY seq") }

// LatestFiles returns the last n that were added.
func (db *DB) LatestFiles(n int) []File { return db.files("ORDER BY seq DESC LIMIT ?", n) }

// IDsStarting returns, in order, the first few ids of entries, or of records, that start with prefix.
func (db *DB) IDsStarting(prefix string, ofRecords bool) []string {
	return db.texts("SELECT DISTINCT id FROM files WHERE id >= ?1 AND id < ?1 || 'g' AND record = ?2 ORDER BY id LIMIT 100", prefix, ofRecords)
}

// AddFile adds a file that the index does not have.
func (db *DB) AddFile(f File) {
	db.exec("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", f.Folder, f.Name, f.Stamp, f.Sum, f.ID, f.Concerns, f.Record, f.Failing)
}

// RemoveFile removes the file at a place, and returns it if there was one.
func (db *DB) RemoveFile(at Place) []File {
	was := db.files("WHERE folder = ? AND name = ?", at.Folder, at.Name)
	if len(was) > 0 {
		db.exec("DELETE FROM files WHERE folder = ? AND name = ?", at.Folder, at.Name)
	}
	return was
}

// SetChange notes a proposal's change id.
func (db *DB) SetChange(id, change string) {
	db.exec("INSERT OR REPLACE INTO changes VALUES (?, ?)", id, change)
}

// WithChange returns, in order, the ids that have a change id.
func (db *DB) WithChange(change string) []string {
	return db.texts("SELECT id FROM changes WHERE change = ? ORDER BY id", change)
}
