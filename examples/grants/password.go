package main

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"

	"github.com/xdg-go/scram"
)

const scramIterations = 4096 // the server's default

// verifier hashes a password as the server would. So the password is in no statement, and in no log.
func verifier(password string) (string, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // PostgreSQL takes a password as it is if SASLprep refuses it
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return "", err
		}
	}
	salt := rand.Text()
	keys, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: salt, Iters: scramIterations})
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", scramIterations, encode([]byte(salt)), encode(keys.StoredKey), encode(keys.ServerKey)), err
}
