package io.warmpath.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the files that describe a user's gateway. */
public final class UserFiles {
    private UserFiles() {}

    /** The file may be a pipe. */
    public static String read(Path file, int maxMib) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes((maxMib << 20) + 1);
            if (bytes.length > maxMib << 20) {
                throw new CannotAttachException(file + ": it is larger than " + maxMib + " MiB");
            }
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw new CannotAttachException(file + ": it is not UTF-8. Save it as such.");
        } catch (NoSuchFileException e) {
            throw new CannotAttachException(file + ": there is no such file");
        } catch (IOException e) {
            throw new CannotAttachException(file + ": cannot be read: " + e.getMessage());
        }
    }
}
