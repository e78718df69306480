package checkouts

import "io/fs"

// isOwn reports whether a folder is this user's. Each user has a temporary folder of their own.
func isOwn(fs.FileInfo) bool { return true }
