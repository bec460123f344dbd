package io.warmpath.e2e.harness;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Date;
import java.util.UUID;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority of its own. Keys are written as cert-manager writes them by default: RSA, in PKCS #1. */
public final class Certificates {
    private final KeyPair own = keyPair();
    private final X500Principal name = new X500Principal("CN=" + UUID.randomUUID());
    private final String host;
    private final X509Certificate root;

    public Certificates() throws Exception {
        this("holder.test");
    }

    /** Its certificates are for this host name. */
    public Certificates(String host) throws Exception {
        this.host = host;
        root = sign(name, own, true);
    }

    /** A new folder with ca.crt, tls.crt and tls.key. */
    public Path issue() throws Exception {
        Path folder = Jar.scratchFolder();
        issueInto(folder);
        return folder;
    }

    public void issueInto(Path folder) throws Exception {
        KeyPair pair = keyPair();
        write(folder.resolve("ca.crt"), root);
        write(folder.resolve("tls.crt"), sign(new X500Principal("CN=holder"), pair, false));
        write(folder.resolve("tls.key"), pair.getPrivate());
    }

    public SSLContext serverContext() throws Exception {
        KeyPair pair = keyPair();
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setKeyEntry("server", pair.getPrivate(), new char[0], new X509Certificate[] {
            sign(new X500Principal("CN=server"), pair, false)
        });
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, new char[0]);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }

    private X509Certificate sign(X500Principal subject, KeyPair pair, boolean isAuthority) throws Exception {
        Instant now = Instant.now();
        return new JcaX509CertificateConverter()
                .getCertificate(new JcaX509v3CertificateBuilder(
                                name,
                                new BigInteger(63, new SecureRandom()),
                                Date.from(now.minusSeconds(60)),
                                Date.from(now.plusSeconds(86_400)),
                                subject,
                                pair.getPublic())
                        .addExtension(Extension.basicConstraints, true, new BasicConstraints(isAuthority))
                        .addExtension(
                                Extension.subjectAlternativeName,
                                false,
                                new GeneralNames(new GeneralName(GeneralName.dNSName, host)))
                        .build(new JcaContentSignerBuilder("SHA256withRSA").build(own.getPrivate())));
    }

    private static KeyPair keyPair() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        return generator.generateKeyPair();
    }

    private static void write(Path file, Object item) throws IOException {
        try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            pem.writeObject(item);
        }
    }
}
