package hadoop

import java.io._
import java.net.{URI, URLDecoder, URLEncoder}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.io.Text
import org.apache.hadoop.mapred.JobConf
import org.apache.hadoop.mapreduce.lib.partition.{KeyFieldBasedComparator, KeyFieldBasedPartitioner}
import org.apache.hadoop.util.Progressable

// Store is the file system store://, which behaves as an object store does. Each
// object is one file in the flat folder fs.store.folder, named by its escaped key.
// A folder is only a prefix of keys, an object appears when it is closed, a rename
// is a copy, and a stat gives whole seconds where a listing gives milliseconds.
class Store extends FileSystem {
  private var uri: URI = _
  private def folder = new File(getConf.get("fs.store.folder"))
  private def key(p: Path) = p.toUri.getPath.stripPrefix("/")
  private def file(key: String) = new File(folder, URLEncoder.encode(key, "UTF-8"))
  private def below(p: Path) = {
    val prefix = if (key(p).isEmpty) "" else key(p) + "/"
    folder.list().filterNot(_.startsWith("~")).map(URLDecoder.decode(_, "UTF-8")).filter(_.startsWith(prefix)).map(_.drop(prefix.length))
  }
  private def status(p: Path, grain: Long) = file(key(p)) match {
    case f if f.isFile => new FileStatus(f.length, false, 1, 1 << 20, f.lastModified / grain * grain, makeQualified(p))
    case _ if key(p).isEmpty || below(p).nonEmpty => new FileStatus(0, true, 1, 0, 0, makeQualified(p))
    case _ => throw new FileNotFoundException(p.toString)
  }

  override def initialize(name: URI, conf: Configuration): Unit = {
    super.initialize(name, conf)
    setConf(conf)
    uri = new URI(name.getScheme, name.getAuthority, "/", null, null)
  }
  def getUri: URI = uri
  def getWorkingDirectory = new Path(uri)
  def setWorkingDirectory(p: Path): Unit = ()
  def mkdirs(p: Path, mode: FsPermission) = true
  def getFileStatus(p: Path): FileStatus = status(p, 1000)
  def listStatus(p: Path): Array[FileStatus] =
    if (status(p, 1).isFile) Array(status(p, 1)) else below(p).map(_.takeWhile(_ != '/')).distinct.map(name => status(new Path(p, name), 1))
  def open(p: Path, buffer: Int): FSDataInputStream = FileSystem.getLocal(getConf).getRawFileSystem.open(new Path(file(key(p)).toURI))
  def append(p: Path, buffer: Int, progress: Progressable): FSDataOutputStream = throw new UnsupportedOperationException("append")
  def create(p: Path, mode: FsPermission, overwrite: Boolean, buffer: Int, copies: Short, block: Long, progress: Progressable): FSDataOutputStream = {
    val upload = File.createTempFile("~up", "", folder)
    new FSDataOutputStream(new FileOutputStream(upload) {
      override def close(): Unit = { super.close(); upload.renameTo(file(key(p))) }
    }, null)
  }
  def rename(from: Path, to: Path): Boolean =
    file(key(from)).isFile && !exists(to) && FileUtil.copy(this, from, this, to, true, getConf)
  def delete(p: Path, recursive: Boolean): Boolean =
    file(key(p)).delete() || recursive && below(p).map(rest => file(key(p) + "/" + rest).delete()).nonEmpty
}

// Judge holds output folders to Hadoop's own partitioner and comparator. Each
// folder has mr-out-N of lines that are a key and a tab, and a file of its settings.
object Judge {
  private def lines(file: File) = new String(Files.readAllBytes(file.toPath), UTF_8).split("\n").filter(_.nonEmpty)
  private def stored(key: String) = {
    val bytes = new ByteArrayOutputStream()
    new Text(key).write(new DataOutputStream(bytes))
    bytes.toByteArray
  }

  def main(folders: Array[String]): Unit = for (folder <- folders) {
    val conf = new JobConf()
    for (Array(name, value) <- lines(new File(folder, "settings")).map(_.split("=", 2))) conf.set(name, value)
    val (partitioner, comparator) = (new KeyFieldBasedPartitioner[Text, Text](), new KeyFieldBasedComparator[Text, Text]())
    partitioner.setConf(conf)
    comparator.setConf(conf)
    def compare(a: String, b: String) = comparator.compare(stored(a), 0, stored(a).length, stored(b), 0, stored(b).length)
    var judged = 0
    for (n <- 0 until conf.getNumReduceTasks) {
      val keys = lines(new File(folder, "mr-out-" + n)).map(_.stripSuffix("\t"))
      for (key <- keys if partitioner.getPartition(new Text(key), null, conf.getNumReduceTasks) != n) println(s"$folder: $key is not for $n")
      // Of two keys that both lack a field, Hadoop says that each comes first.
      for ((a, b) <- keys.zip(keys.drop(1)) if compare(a, b) > 0 && compare(b, a) < 0) println(s"$folder: $a is before $b")
      judged += keys.length
    }
    println(s"judged $judged")
  }
}
