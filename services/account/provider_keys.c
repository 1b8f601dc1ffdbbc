#include "provider_keys.h"

#include "umpire/pack.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <sodium.h>
#include <stdlib.h>

#define PEM_BEGIN "-----BEGIN "

enum { NUMBER_BYTES_MAX = 2048, P256_BYTES = 32 };

typedef struct {
    um_arena *memory;
    provider_keys *out;
    um_problem *why;
} key_reader;

static const char *algorithm_of(const EVP_PKEY *key) {
    char curve[32];
    if (EVP_PKEY_get_base_id(key) == EVP_PKEY_RSA)
        return "RS256";
    bool is_p256 = EVP_PKEY_get_base_id(key) == EVP_PKEY_EC &&
                   EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL) &&
                   strcmp(curve, SN_X9_62_prime256v1) == 0;
    return is_p256 ? "ES256" : NULL;
}

// Takes the key, which is NULL if it could not be read.
static bool add_key(key_reader *self, um_text id, EVP_PKEY *key) {
    if (!key)
        return um_problem_set(self->why, "%s%.*s is not a public key or a certificate",
                              id.size > 0 ? "the key " : "an entry", UM_PRINT(id));
    const char *algorithm = algorithm_of(key);
    int bits = EVP_PKEY_get_bits(key);
    bool is_weak = EVP_PKEY_get_base_id(key) == EVP_PKEY_RSA && bits < PROVIDER_KEY_BITS_MIN;
    if (algorithm && !is_weak && self->out->count < PROVIDER_KEYS_MAX) {
        self->out->keys[self->out->count++] =
            (provider_key){um_memory_copy(id.data, id.size), algorithm, key};
        return true;
    }
    EVP_PKEY_free(key);
    if (is_weak)
        return um_problem_set(self->why, "a key has %d bits, and RS256 needs %d", bits,
                              PROVIDER_KEY_BITS_MIN);
    return !algorithm || um_problem_set(self->why, "it has more than %d keys", PROVIDER_KEYS_MAX);
}

// --- PEM

static EVP_PKEY *key_in_der(const char *kind, const uint8_t *der, long size) {
    if (strcmp(kind, PEM_STRING_PUBLIC) == 0)
        return d2i_PUBKEY(NULL, &der, size);
    if (strcmp(kind, PEM_STRING_RSA_PUBLIC) == 0)
        return d2i_PublicKey(EVP_PKEY_RSA, NULL, &der, size);
    X509 *certificate = strcmp(kind, PEM_STRING_X509) == 0 ? d2i_X509(NULL, &der, size) : NULL;
    EVP_PKEY *key = certificate ? X509_get_pubkey(certificate) : NULL;
    X509_free(certificate);
    return key;
}

// The key in the text's first block, or NULL.
static EVP_PKEY *key_in_pem(const char *pem) {
    BIO *text = BIO_new_mem_buf(pem, -1);
    char *kind = NULL, *headers = NULL;
    uint8_t *der = NULL;
    long size = 0;
    bool is_read = text && PEM_read_bio(text, &kind, &headers, &der, &size);
    EVP_PKEY *key = is_read ? key_in_der(kind, der, size) : NULL;
    OPENSSL_free(kind);
    OPENSSL_free(headers);
    OPENSSL_free(der);
    BIO_free(text);
    return key;
}

static bool add_pem_blocks(key_reader *self, const char *text) {
    for (const char *at = strstr(text, PEM_BEGIN); at; at = strstr(at + 1, PEM_BEGIN)) {
        if (!add_key(self, um_text_of(""), key_in_pem(at)))
            return false;
    }
    return true;
}

// --- JSON

static BIGNUM *number_in(const um_value *base64) {
    um_text text = um_string(base64);
    uint8_t bytes[NUMBER_BYTES_MAX];
    size_t size = 0;
    bool is_read =
        text.size > 0 && sodium_base642bin(bytes, sizeof bytes, text.data, text.size, "=", &size,
                                           NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0;
    return is_read ? BN_bin2bn(bytes, (int)size, NULL) : NULL;
}

static EVP_PKEY *key_of_parameters(const char *type, OSSL_PARAM *parameters) {
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    EVP_PKEY *key = NULL;
    if (parameters && context && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    EVP_PKEY_CTX_free(context);
    return key;
}

static EVP_PKEY *rsa_key_in(const um_value *jwk) {
    BIGNUM *modulus = number_in(um_get(jwk, "n")), *exponent = number_in(um_get(jwk, "e"));
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    bool is_built = modulus && exponent && builder &&
                    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus) &&
                    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
    OSSL_PARAM *parameters = is_built ? OSSL_PARAM_BLD_to_param(builder) : NULL;
    EVP_PKEY *key = key_of_parameters("RSA", parameters);
    OSSL_PARAM_free(parameters);
    OSSL_PARAM_BLD_free(builder);
    BN_free(modulus);
    BN_free(exponent);
    return key;
}

// OpenSSL refuses a point that is not on the curve.
static EVP_PKEY *p256_key_in(const um_value *jwk) {
    BIGNUM *x = number_in(um_get(jwk, "x")), *y = number_in(um_get(jwk, "y"));
    uint8_t point[1 + 2 * P256_BYTES] = {POINT_CONVERSION_UNCOMPRESSED};
    bool is_read = x && y && BN_bn2binpad(x, point + 1, P256_BYTES) > 0 &&
                   BN_bn2binpad(y, point + 1 + P256_BYTES, P256_BYTES) > 0;
    BN_free(x);
    BN_free(y);
    char curve[] = SN_X9_62_prime256v1;
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, 0),
        OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point),
        OSSL_PARAM_construct_end()};
    return is_read ? key_of_parameters("EC", parameters) : NULL;
}

static bool is_absent_or(const um_value *value, const char *string) {
    return !value || um_is(value, string);
}

static bool add_jwks(key_reader *self, const um_value *keys) {
    for (size_t i = 0; i < um_count(keys); i++) {
        const um_value *jwk = um_at(keys, i);
        bool is_rsa = um_is(um_get(jwk, "kty"), "RSA");
        bool is_p256 = um_is(um_get(jwk, "kty"), "EC") && um_is(um_get(jwk, "crv"), "P-256");
        bool is_wanted = (is_rsa || is_p256) && is_absent_or(um_get(jwk, "use"), "sig") &&
                         is_absent_or(um_get(jwk, "alg"), is_rsa ? "RS256" : "ES256");
        if (is_wanted && !add_key(self, um_string(um_get(jwk, "kid")),
                                  is_rsa ? rsa_key_in(jwk) : p256_key_in(jwk)))
            return false;
    }
    return true;
}

static bool add_json(key_reader *self, const char *json) {
    const um_value *root = um_json_parse(self->memory, um_text_of(json), self->why);
    if (um_type_of(um_get(root, "keys")) == UM_ARRAY)
        return add_jwks(self, um_get(root, "keys"));
    for (size_t i = 0; i < um_count(root); i++) {
        um_text pem = um_arena_copy(self->memory, um_string(um_at(root, i)));
        if (!add_key(self, um_key_at(root, i), key_in_pem(pem.data)))
            return false;
    }
    return root != NULL;
}

// --- The set

bool provider_keys_parse(const char *text, provider_keys *out, um_problem *why) {
    *out = (provider_keys){0};
    key_reader reader = {um_arena_new(), out, why};
    bool is_json = text[strspn(text, " \t\r\n")] == '{';
    bool is_read = (is_json ? add_json(&reader, text) : add_pem_blocks(&reader, text)) &&
                   (out->count > 0 ||
                    um_problem_set(why, "it has no RSA key for RS256, nor a P-256 key for ES256"));
    um_arena_destroy(&reader.memory);
    ERR_clear_error();
    if (!is_read)
        provider_keys_fini(out);
    return is_read;
}

bool provider_keys_read(const char *path, provider_keys *out, um_problem *why) {
    *out = (provider_keys){0};
    um_arena *memory = um_arena_new();
    um_text contents;
    bool is_read = um_file_read(memory, path, PROVIDER_FILE_BYTES_MAX, &contents, why) &&
                   provider_keys_parse(um_arena_copy(memory, contents).data, out, why);
    um_arena_destroy(&memory);
    return is_read ||
           um_problem_set(why, "cannot use the provider's keys in %s: %s", path, why->text);
}

void provider_keys_fini(provider_keys *self) {
    for (size_t i = 0; i < self->count; i++) {
        free(self->keys[i].id);
        EVP_PKEY_free(self->keys[i].key);
    }
    self->count = 0;
}

// --- Signatures

static bool verify_sha256(EVP_PKEY *key, um_text message, const void *signature, size_t size) {
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_good = context && EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
                   EVP_DigestVerify(context, signature, size, (const uint8_t *)message.data,
                                    message.size) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return is_good;
}

// A token has the two numbers end to end, and OpenSSL wants them in DER.
static bool verify_es256(EVP_PKEY *key, um_text message, um_text signature) {
    if (signature.size != (size_t)2 * P256_BYTES)
        return false;
    const uint8_t *numbers = (const uint8_t *)signature.data;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    UM_ENSURE(pair && ECDSA_SIG_set0(pair, BN_bin2bn(numbers, P256_BYTES, NULL),
                                     BN_bin2bn(numbers + P256_BYTES, P256_BYTES, NULL)));
    uint8_t *der = NULL;
    int size = i2d_ECDSA_SIG(pair, &der);
    bool is_good = size > 0 && verify_sha256(key, message, der, (size_t)size);
    OPENSSL_free(der);
    ECDSA_SIG_free(pair);
    return is_good;
}

// The key decides how it is used, and the token can only agree.
static bool has_signed(const provider_key *self, const token_signature *signature) {
    if (!um_text_equal(signature->algorithm, um_text_of(self->algorithm)))
        return false;
    return EVP_PKEY_get_base_id(self->key) == EVP_PKEY_EC
               ? verify_es256(self->key, signature->signed_part, signature->bytes)
               : verify_sha256(self->key, signature->signed_part, signature->bytes.data,
                               signature->bytes.size);
}

signature_verdict provider_keys_verify(const provider_keys *self,
                                       const token_signature *signature) {
    signature_verdict verdict = SIGNATURE_KEY_UNKNOWN;
    for (size_t i = 0; i < self->count; i++) {
        const provider_key *key = &self->keys[i];
        bool either_has_no_id = signature->key_id.size == 0 || !*key->id;
        if (!either_has_no_id && !um_text_equal(signature->key_id, um_text_of(key->id)))
            continue;
        if (has_signed(key, signature))
            return SIGNATURE_GOOD;
        if (!either_has_no_id)
            verdict = SIGNATURE_BAD;
    }
    return verdict;
}
