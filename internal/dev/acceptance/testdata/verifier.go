// Command verifier is another module's use of the kernel: it verifies the entry in a file.
package main

import (
	"fmt"
	"log"
	"os"

	"ledger-mcp/kernel"
)

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	entry, report := kernel.Verify(data, kernel.Trust{})
	if !report.OK() {
		log.Fatal(report.Failure.Code)
	}
	fmt.Println(entry.Title, report.Signer.Status)
}
