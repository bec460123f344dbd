package io.warmpath.server.security;

import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads certificates and keys. Throws {@link InvalidSettingException} for a file that cannot be used. */
final class Pem {
    private Pem() {}

    static X509Certificate[] certificates(Path file) {
        List<X509Certificate> found = new ArrayList<>();
        try (PEMParser pem = open(file)) {
            for (Object item = pem.readObject(); item != null; item = pem.readObject()) {
                if (item instanceof X509CertificateHolder certificate) {
                    found.add(new JcaX509CertificateConverter().getCertificate(certificate));
                }
            }
        } catch (IOException | GeneralSecurityException | IllegalStateException e) {
            throw new InvalidSettingException(file + ": cannot be read as PEM: " + e.getMessage());
        }
        if (found.isEmpty()) {
            throw new InvalidSettingException(file + ": holds no PEM certificate");
        }
        return found.toArray(X509Certificate[]::new);
    }

    /** Checks that the key matches: files are replaced one at a time, so it may belong to another certificate. */
    static PrivateKey keyOf(X509Certificate certificate, Path file) {
        try (PEMParser pem = open(file)) {
            for (Object item = pem.readObject(); item != null; item = pem.readObject()) {
                Object inner = item instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : item;
                if (inner instanceof PrivateKeyInfo info) {
                    PrivateKey key = new JcaPEMKeyConverter().getPrivateKey(info);
                    if (!signsFor(key, certificate)) {
                        throw new InvalidSettingException(file + ": is not the key of the certificate");
                    }
                    return key;
                }
            }
        } catch (IOException | GeneralSecurityException | IllegalStateException e) {
            throw new InvalidSettingException(file + ": cannot be read as a PEM key: " + e.getMessage());
        }
        throw new InvalidSettingException(file + ": holds no unencrypted PEM key");
    }

    private static PEMParser open(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new InvalidSettingException(file + ": there is no such file");
        }
        return new PEMParser(new UnicodeReader(Files.newInputStream(file)));
    }

    private static boolean signsFor(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
            return false;
        }
        Signature signature = Signature.getInstance(Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA")
                .getOrDefault(key.getAlgorithm(), key.getAlgorithm()));
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        return signature.verify(signed);
    }
}
