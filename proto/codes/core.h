// Failure codes that any request can meet. Each game's own are in the files beside this one.
// A REFUSAL_ macro is a code with its fixed message.
#ifndef PROTO_CODES_CORE_H
#define PROTO_CODES_CORE_H

// Send it again with the same requestId.
#define CODE_BUSY "busy"
#define CODE_RATE_LIMITED "rate_limited"
#define CODE_TIMEOUT "timeout"
#define CODE_UNAVAILABLE "unavailable"

// Final, and nothing changed.
#define CODE_BAD_REQUEST "bad_request"
#define CODE_TOO_LARGE "too_large"
#define CODE_INVALID_PAYLOAD "invalid_payload"
#define CODE_UNAUTHORIZED "unauthorized"
#define CODE_INVALID_TOKEN "invalid_token"
#define CODE_TOKEN_EXPIRED "token_expired"
#define CODE_TOKEN_REVOKED "token_revoked"
#define CODE_BANNED "banned"
#define CODE_REQUEST_ID_REUSED "request_id_reused"
#define CODE_CONTENT_MISSING "content_missing"
#define CODE_INTERNAL_ERROR "internal_error"
#define REFUSAL_CLIENT_VERSION "client_version_mismatch", "Client Version MisMatch"
#define REFUSAL_HANDLER_NOT_FOUND "handler_not_found", "Handler Not Found"

#endif
