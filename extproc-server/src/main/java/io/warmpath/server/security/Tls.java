package io.warmpath.server.security;

import io.grpc.util.AdvancedTlsX509KeyManager;
import io.grpc.util.AdvancedTlsX509TrustManager;
import io.warmpath.server.config.TlsFiles;
import io.warmpath.server.runtime.FileWatch;
import io.warmpath.settings.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.bouncycastle.operator.OperatorCreationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One side's certificate and whom it trusts, kept up to date with their files. Open connections are left as they are.
 *
 * <p>A peer's issuer is checked, but not its name, since pods are reached by addresses that no certificate lists.
 */
public final class Tls implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Tls.class);

    private final TlsFiles files;
    private final AdvancedTlsX509KeyManager identity = new AdvancedTlsX509KeyManager();
    private final AdvancedTlsX509TrustManager trust;
    private final FileWatch watch;

    /** @throws InvalidSettingException if a file cannot be used */
    public Tls(TlsFiles files) {
        this.files = files;
        try {
            trust = AdvancedTlsX509TrustManager.newBuilder()
                    .setVerification(AdvancedTlsX509TrustManager.Verification.CERTIFICATE_ONLY_VERIFICATION)
                    .build();
            if (files.all().isEmpty()) {
                SelfSigned own = SelfSigned.create();
                identity.updateIdentityCredentials(new X509Certificate[] {own.certificate()}, own.key());
            }
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
        load();
        watch = new FileWatch(files::all, this::reload);
    }

    private void load() {
        Path cert = files.cert();
        Path key = files.key();
        Path ca = files.ca();
        X509Certificate[] signers = ca == null ? null : Pem.certificates(ca);
        if (cert != null && key != null) {
            X509Certificate[] chain = Pem.certificates(cert);
            identity.updateIdentityCredentials(chain, Pem.keyOf(chain[0], key));
        }
        try {
            if (signers != null) {
                trust.updateTrustCredentials(signers);
            }
        } catch (IOException | GeneralSecurityException e) {
            throw new InvalidSettingException(ca + ": cannot be trusted: " + e.getMessage());
        }
    }

    private void reload() {
        try {
            load();
            LOG.info("Reloaded {}", files.all());
        } catch (InvalidSettingException e) {
            LOG.warn("Kept the old certificates: {}", e.getMessage());
        }
    }

    public KeyManager identity() {
        return identity;
    }

    /** Null if the other side need show no certificate. */
    public @Nullable TrustManager trust() {
        return files.ca() == null ? null : trust;
    }

    /** Without a {@code ca} it trusts the system's roots, and the caller must then have the server's name checked. */
    public SSLContext clientContext() {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    files.cert() == null ? null : new KeyManager[] {identity},
                    files.ca() == null ? null : new TrustManager[] {trust},
                    null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        watch.close();
    }
}
