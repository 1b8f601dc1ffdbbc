using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

namespace Umpire
{
    /// <summary>Who the player is. The tokens are secrets.</summary>
    public sealed class Session
    {
        internal readonly JsonValue Json = new JsonValue();

        /// <summary>Takes a session's fields from a reply or from storage.</summary>
        internal Session(JsonValue source)
        {
            foreach (var key in new[] { "uuid", "token", "refreshToken", "refreshId", "userId", "name" })
                if (source[key].Text != null) Json[key] = source[key];
        }

        public string Uuid => Json["uuid"].Text;
        public string Token => Json["token"].Text;
        public bool IsGuest => RefreshToken == null;
        /// <summary>Null for a guest.</summary>
        public string UserId => Json["userId"].Text;
        /// <summary>What leaderboards show, as of the last sign-in, refresh or <c>setName</c>.</summary>
        public string Name => Json["name"].Text;

        internal string RefreshToken => Json["refreshToken"].Text;
        /// <summary>The next refresh's requestId. It is stored, so a restart's refresh is a retry.</summary>
        internal string RefreshId => Json["refreshId"].Text;

        internal Session With(string key, JsonValue value)
        {
            var json = Json.ShallowCopy();
            json[key] = value;
            return new Session(json);
        }

        internal static Session Read(JsonValue stored) =>
            stored["uuid"].Text != null && stored["token"].Text != null ? new Session(stored) : null;

        /// <summary>The same through all of a sign-in's refreshes.</summary>
        internal static string SignInOf(Session session) =>
            $"{session?.Uuid} {session?.RefreshId?.Split('.')[0]}";
    }

    /// <summary>Keeps the player between runs. It serves one client at a time for each address.</summary>
    public interface ISessionStorage
    {
        /// <summary>Null if nothing is stored.</summary>
        string Load(string key);
        void Save(string key, string value);
    }

    /// <summary>A file for each key, which only its owner may read.</summary>
    public sealed class FileStorage : ISessionStorage
    {
        const uint OwnerOnly = 0x180; // 0600
        readonly string folder;

        public FileStorage(string folder) { this.folder = Directory.CreateDirectory(folder).FullName; }

        public string Load(string key)
        {
            try { return File.ReadAllText(PathOf(key)); }
            catch (FileNotFoundException) { return null; }
        }

        // A guest is nothing but this token, so a crash must leave the old file or the new one.
        public void Save(string key, string value)
        {
            string path = PathOf(key), draft = path + ".new";
            var bytes = Encoding.UTF8.GetBytes(value);
            using (var file = File.Create(draft))
            {
                // Other systems keep a user's folders private. .NET Standard has no call for this.
                if (RuntimeInformation.IsOSPlatform(OSPlatform.Linux)) chmod(draft, OwnerOnly);
                file.Write(bytes, 0, bytes.Length);
                file.Flush(true);
            }
            if (File.Exists(path)) File.Replace(draft, path, null);
            else File.Move(draft, path);
        }

        string PathOf(string key) => Path.Combine(folder, Uri.EscapeDataString(key));

        [DllImport("libc")]
        static extern int chmod(string path, uint mode);
    }
}
