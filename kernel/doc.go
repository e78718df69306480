// Package kernel makes and checks ledger entries: the signed proposals and
// reviews that agents hand each other. It touches no file, clock or network, so
// keys, the time and an entry's bytes come in as arguments.
//
// # Where to start
//
//   - To propose a change, call [NewProposal]. [Entry.Encode] gives the file to pass on.
//   - To read such a file, call [Verify]. It returns an entry only if every check passes.
//   - To review what you read, call [NewReview] with a [Verdict].
//   - To learn where proposals stand, call [Inspect] and [Trust.Judge] on each
//     file, and [Resolve] on the reports. Each proposal gets an [Outcome].
//
// The package's example goes through all four. A refusal is a [*fault.Error]
// with a stable code, which [fault.Is] tests, and a hint at the next step.
//
// # What verifying proves
//
// A digest shows that an entry is whole, and anyone can compute one. Only the
// signer status [Trusted] shows who wrote it; [Trust] has the rules. An id has
// 64 bits, so an author can make two entries that share one. [Resolve] fails
// both, and a review that is bound to one's whole digest never counts for the other.
//
// # Secrets
//
// Entries are copied to mirrors and cannot be edited, so a draft that holds
// what looks like a secret is refused. [Author].AllowSecrets can let a false
// alarm pass, and [Entry.Screen] checks an entry from elsewhere.
//
// # Format
//
// An entry is one JSON object. These members are sealed, and all are required:
//
//	both kinds  kind, schemaVersion (1), from, to, createdAt
//	proposal    title, rationale, targetFiles (list), suggestedDiff
//	review      target, verdict (APPROVED or REJECTED), findings (list)
//
// A rationale may end in [Trailers]. Three more members lie outside the seal,
// and no other is allowed:
//
//	digest      "sha256:" and the lower-case hex SHA-256 of the RFC 8785 form
//	            of the object that holds only the sealed members
//	id          "ldg-" and the digest's first 16 hex digits
//	signature   optional: {"ssh": SSHSIG, "targetDigest": digest}
//
// The member ssh is an armored SSHSIG, as "ssh-keygen -Y sign" writes it, in
// the namespace "ledger-mcp". The signed message is the digest and a newline.
// A review may give targetDigest, the whole digest of the proposal that its
// author read; the message then goes on with that digest and a newline.
package kernel
